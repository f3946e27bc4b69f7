# Shuts a link and puts it back: netsluice test --demo examples/blitz/link_failure.yaml
- setup_snapshot:
    - save_config_snapshot:
        device: r1

- neighbour_is_lost:
    - configure:
        device: r1
        command: |
          interface GigabitEthernet2
           shutdown
    - execute: &neighbours
        device: r1
        command: show ip ospf neighbor
        exclude: ['10\.255\.0\.2 ']
        max_time: 60
        check_interval: 5

- cleanup_link:
    - restore_config_snapshot:
        device: r1
    - execute:
        <<: *neighbours
        exclude: []
        include: ['10\.255\.0\.2 .*FULL']
