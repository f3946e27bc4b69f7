# Devices behind a bastion and behind a terminal server.
extends: credentials.yaml

devices:
  bastion:
    os: linux
    credentials:
      default: &jump
        username: "%ENV{JUMP_USERNAME}"
        password: "%ENV{JUMP_PASSWORD}"
    connections:
      cli: {protocol: ssh, host: bastion.example.net}

  # NETCONF to this address goes through the bastion too.
  branch-1:
    os: iosxe
    connections:
      cli: {protocol: ssh, ip: 203.0.113.1, proxy: bastion}

  # The terminal server takes the first set of credentials, and the console behind it the second.
  branch-2:
    os: iosxr
    credentials:
      terminal_server: *jump
    connections:
      console:
        protocol: ssh
        ip: 203.0.113.250
        port: 2002
        login_creds: [terminal_server, default]
