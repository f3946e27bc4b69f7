extends: [parts/site.yaml, parts/other_site.yaml]

variables:
  device: r1

First:
  test_sections:
    - markup:
        - execute:
            device: "%{variables.device}"
            command: show version
            include: ["%{testbed.devices.r1._name} uptime"]
            save:
              - {variable_name: own}
              - {variable_name: testscript.host, filter: "(?P<host>r1) uptime", regex: true}
    - which_base_wins:
        - execute: {device: r1, command: show version, include: ["%{variables.maker}"]}
    - a_list_stays_a_list:
        - loop:
            loop_variable_name: port
            value: "%{variables.ports}"
            actions:
              - parse:
                  device: r1
                  command: show interfaces %VARIABLES{port}
                  include: ["contains_key_value('mtu', %{variables.mtu})"]
    - own_name:
        - compare: {items: ["'%VARIABLES{testscript.name}' == 'First'", "'%VARIABLES{First.markup}' == 'passed'"]}

Second:
  source: {pkg: genie.libs.sdk, class: triggers.blitz.blitz.Blitz}
  groups: [all]
  devices: [r1, r2]
  test_sections:
    - a_variable_ends_with_its_trigger:
        - compare: {items: ["'%VARIABLES{own}' == 'None'"]}
    - that_of_the_script_stays:
        - compare: {items: ["'%VARIABLES{testscript.host.host}' == 'r1'"]}
