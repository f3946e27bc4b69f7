# Access switches may be changed, with a person's approval. The core is read-only.
cli_policy:
  forbidden_commands: ["show tech-support"]
  allowed_actions: ["clear counters *"]

changes:
  min_rollback: device-timer
  approval: required
  max_devices: 10

devices:
  - role: access
    cli_policy:
      allowed_config:
        - "interface * > description *"
        - "interface * > switchport access vlan *"
        - "interface * > shutdown"
        - "interface * > no shutdown"
        - "vlan * > name *"
      forbidden_config:
        - "interface TenGigabitEthernet*" # the uplinks
        - "interface Vlan*"
        - "vlan 1"
  - name: "core-*"
    read_only: true

connect:
  allowed: ["192.0.2.0/24", "*.lab.example.net"]
  ports: [830]

plugins:
  fleet-audit:
    devices: ["*"]
    access: read
