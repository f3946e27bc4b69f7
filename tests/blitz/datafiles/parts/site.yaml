variables:
  device: r2
  maker: Cisco
  ports: [GigabitEthernet2, GigabitEthernet4]

First:
  source: {pkg: genie.libs.sdk, class: triggers.blitz.blitz.Blitz}
  groups: [all, version]
  devices: [r1]
  test_sections:
    - replaced:
        - compare: {items: ["1 == 2"]}
