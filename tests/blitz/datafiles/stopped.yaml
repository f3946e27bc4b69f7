Repeated: &trigger
  source: {pkg: genie.libs.sdk, class: triggers.blitz.blitz.Blitz}
  groups: [all]
  devices: [r1]
  count: 2
  test_sections:
    - holds:
        - compare: {items: ["1 == 1"]}

Stops:
  <<: *trigger
  count: 1
  test_sections:
    - fails:
        - execute: {device: r1, command: show version, include: [absent], continue: false}

Next: {<<: *trigger, count: 1}
Last: {<<: *trigger, count: 1}
