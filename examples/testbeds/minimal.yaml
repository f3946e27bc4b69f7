# One router over SSH. The credentials come from the environment or from .env.
devices:
  r1:
    os: iosxe
    credentials:
      default:
        username: "%ENV{NET_USERNAME}"
        password: "%ENV{NET_PASSWORD}"
    connections:
      cli:
        protocol: ssh
        ip: 192.0.2.1
