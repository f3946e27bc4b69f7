Functions:
  source: {pkg: genie.libs.sdk, class: triggers.blitz.blitz.Blitz}
  groups: [all]
  devices: [r1]
  test_sections:
    - in_range:
        - api:
            device: r1
            function: get_interface_mtu_size
            arguments: {interface: GigabitEthernet2}
            include: [">= 1400 && <= 1600"]
            save: [{variable_name: mtu}]
        - compare: {items: ["%VARIABLES{mtu} == 1500"]}
    - too_small:
        - api:
            function: get_interface_mtu_size
            arguments: {device: r1, interface: GigabitEthernet2}
            include: ["> 9000"]
    - wrong_argument:
        - api: {device: r1, function: get_interface_mtu_size, arguments: {port: 2}}
    - excused:
        - api: &mtu
            device: r1
            function: get_interface_mtu_size
            arguments: {interface: GigabitEthernet2}
            include: ["> 9000"]
            failed_result_status: passx
    - blocked:
        - api: {<<: *mtu, failed_result_status: blocked}
    - met:
        - api: {<<: *mtu, include: [1500]}
