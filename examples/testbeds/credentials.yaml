# Credentials that the other examples extend.
testbed:
  credentials:
    default:
      username: "%ENV{NET_USERNAME}"
      password: "%ENV{NET_PASSWORD}"
    enable:
      password: "%ENV{NET_ENABLE_PASSWORD}"
