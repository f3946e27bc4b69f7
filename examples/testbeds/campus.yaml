# Several platforms and transports, shared keys, and a topology.
extends: credentials.yaml

devices:
  edge-1:
    os: iosxe
    type: router
    role: edge
    alias: uut
    connections:
      defaults: {via: cli}
      cli: {protocol: ssh, ip: 192.0.2.1}
      netconf: {protocol: netconf, ip: 192.0.2.1, port: 830}
      rest: {class: rest.connector.Rest, ip: 192.0.2.1, port: 443}

  core-1: &core
    os: nxos
    type: switch
    role: core
    connections:
      cli: {protocol: ssh, host: "%{self}.example.net"}

  core-2:
    <<: *core
    os: eos

  access-1:
    os: ios
    type: switch
    role: access
    connections:
      cli:
        protocol: ssh
        ip: 192.0.2.20
        legacy_algorithms: true  # it offers only SHA-1 and CBC
        arguments: {connection_timeout: 60}

topology:
  edge-1:
    interfaces:
      GigabitEthernet2: {type: ethernet, link: edge-core, ipv4: 198.51.100.1/30}
  core-1:
    interfaces:
      Ethernet1/1: {type: ethernet, link: edge-core, ipv4: 198.51.100.2/30}
