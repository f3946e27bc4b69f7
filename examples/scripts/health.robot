*** Settings ***
Documentation    One router is healthy, and stays as it is.
Library          pyats.robot.pyATSRobot
Library          unicon.robot.UniconRobot
Library          genie.libs.robot.GenieRobot
Suite Setup      connect to device "${DEVICE}"

*** Variables ***
${DEVICE}    r1

*** Test Cases ***
Runs Release 17
    ${version}=    parse "show version" on device "${DEVICE}"
    Should Start With    ${version}[version][version]    17.

Has A Route To Its Neighbour
    ${routes}=    execute "show ip route" on device "${DEVICE}"
    Should Contain    ${routes}    10.0.1.0/30

Has Interfaces That Are Up
    ${brief}=    parse "show ip interface brief" on device "${DEVICE}"
    ${up}=    dq query    data=${brief}    filters=contains_key_value('protocol', 'up').get_values('interface')
    Should Not Be Empty    ${up}

Is Stable
    profile the system for "interface;routing" on devices "${DEVICE}" as "before"
    profile the system for "interface;routing" on devices "${DEVICE}" as "after"
    compare profile "before" with "after" on devices "${DEVICE}"
