devices:
  r1: &r
    os: IOSXE
    alias: uut
    credentials: {enable: {password: "%ENC{w5HDncOUw53DoQ==}"}}
    connections:
      defaults: {via: cli}
      cli: {protocol: ssh, ip: "%ENV{HOST}", port: 22, ssh_options: "-J u@hop:2222 -l x -o A=b"}
      netconf: {protocol: netconf, host: "%{self}.example.net"}
      rest: {class: rest.connector.Rest, ip: "[2001:db8::1]:443", verify: false}
  r2:
    <<: *r
    connections:
      a: {protocol: telnet, ip: 192.0.2.2/24, proxy: r1, arguments: {connection_timeout: 6}}
  r3:
    type: !!str >-
      %{devices.r1.os}
    connections:
      cli: {command: "ssh -p 22 u@192.0.2.3"}
topology:
  r1: {interfaces: {Gi1: {link: l, ipv4: 198.51.100.1/30}}}
