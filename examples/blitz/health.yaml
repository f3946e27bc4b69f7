# Reads only: netsluice test --demo examples/blitz/health.yaml
- loopbacks_are_up:
    - loop:
        loop_variable_name: router
        value: [r1, r2]
        parallel: true
        actions:
          - parse:
              device: "%VARIABLES{router}"
              command: show ip interface brief
              include:
                - contains('Loopback0').contains_key_value('status', 'up')

- r1_reaches_r2:
    - parse:
        device: r2
        command: show ip interface brief
        save:
          - variable_name: loopback
            filter: contains('Loopback0').get_values('ip_address', 0)
    - execute:
        device: r1
        command: ping %VARIABLES{loopback}
        include: [Success rate is 100 percent]
        max_time: 10
        check_interval: 2
