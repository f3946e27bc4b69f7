"""`replace` on simulated devices."""

import json
import re

import pytest
from change_helpers import PLATFORMS, mixed, running, writes

POLICY = """
cli_policy: {allowed_config: ["*", "no router *"]}
changes: {guard: off}
secrets: {peer: {from: "%ENV{PEER_PASSWORD}", devices: "*"}}
"""
ACL = "ip access-list extended WEB"


@pytest.fixture
def start(simulator, agent):
    def start(os_name="iosxe", devices=1, policy=POLICY):
        lab = simulator("--devices", devices, "--platform", os_name)
        return lab, agent("--max-rpcs-per-minute", 0, testbed=lab.testbed, policy=policy, PEER_PASSWORD="Planted-new1")

    return start


def plan(server, section, lines, devices=("r1",)):
    return server.ok("plan_change", device_names=devices, replace={"section": section, "lines": lines})


def replace(server, section, lines, device="r1"):
    """Applies the plan, sees that a second one finds nothing to do, and returns the lines."""
    first = plan(server, section, lines, [device])
    assert "plan_id" in first, first
    assert server.ok("apply_change", plan_id=first["plan_id"])["outcome"] == "applied"
    assert plan(server, section, lines, [device])["complies"] == [device]
    return [line.strip() for line in first["differences"][0]["lines"]]


def test_an_access_list_holds_just_its_lines_and_the_plan_can_be_undone(start):
    lab, server = start()
    entries = ["permit tcp any any eq 80", "permit tcp any any eq 22", "deny ip any any"]
    lab.control(op="configure", device="r1", lines=[ACL, *entries])
    before = running(lab)
    text = f"! web\r\n{ACL}\r\n  permit tcp any any eq 443\r\n  perm tcp any any eq www\r\n  deny ip any any\r\n"
    first = plan(server, ACL, [text])
    assert first["differences"][0]["lines"] == [ACL, " 5 permit tcp any any eq 443", " no 20"]
    server.ok("apply_change", plan_id=first["plan_id"])
    assert set(running(lab)) ^ set(before) == {" 5 permit tcp any any eq 443", " 20 permit tcp any any eq 22"}
    assert plan(server, ACL, [text])["complies"] == ["r1"]
    server.ok("undo_change", plan_id=first["plan_id"])
    assert running(lab) == before


def test_a_report_groups_devices_by_their_difference_and_needs_no_right_to_write(start):
    lab, server = start(devices=4, policy=None)
    lab.control(op="configure", device="r1", lines=["ntp server 10.0.0.1", "no ntp server 192.0.2.123"])
    lab.control(op="configure", device="r4", lines=["ntp server 10.0.0.1"])
    report = plan(server, "ntp server", ["ntp server 10.0.0.1"], ["*"])
    assert (report["verdict"], report["complies"]) == ("report_only", ["r1"])
    assert [(group["devices"], group["lines"]) for group in report["differences"]] == [
        (["r2", "r3"], ["ntp server 10.0.0.1", "no ntp server 192.0.2.123"]),
        (["r4"], ["no ntp server 192.0.2.123"]),
    ]
    assert "-ntp server 192.0.2.123" in report["differences"][1]["diff"] and writes(server) == []


def test_a_token_that_only_reads_gets_a_report_on_more_devices_than_a_change_may_have(simulator, serve, netsluice):
    lab = simulator("--devices", 40, "--platform", "iosxe")
    lab.control(op="configure", device="r7", lines=["ntp server 10.0.0.1"])
    reader = netsluice("token", "add", "reader").stdout.strip()
    server = serve("--max-rpcs-per-minute", 0, testbed=lab.testbed)
    replacement = {"section": "ntp server", "lines": ["\ufeffntp server 192.0.2.123\r\n"]}
    report = server.call("plan_change", reader, device_names=["*"], replace=replacement)
    assert (report["verdict"], len(report["complies"])) == ("report_only", 39)
    assert [(it["devices"], it["lines"]) for it in report["differences"]] == [(["r7"], ["no ntp server 10.0.0.1"])]


def test_a_report_shows_of_a_long_section_only_what_is_concerned(start):
    lab, server = start(policy=None)
    lines = [f"neighbor 10.9.0.{n} {it}" for n in range(1, 80) for it in ("remote-as 65009", "timers 10 30")]
    lab.control(
        op="replay", device="r1", outputs={"show running-config": "\n ".join(["router bgp 1", *lines]) + "\nend\n"}
    )
    lines[81] = "neighbor 10.9.0.41 timers 10 40"
    [group] = plan(server, "router bgp 1", lines)["differences"]
    assert group["lines"] == ["router bgp 1", f" {lines[81]}"]
    assert group["diff"].splitlines()[3:] == [
        " router bgp 1",
        f"  {lines[0]}",
        "- neighbor 10.9.0.41 timers 10 30",
        f"+ {lines[81]}",
    ]


def test_a_banner_complies_whatever_its_delimiter(start):
    _, server = start()
    assert replace(server, "banner motd", ["banner motd #\r\nKeep out\r\n#\r\n"])[0].startswith("banner motd")


def test_bad_input_is_named(start):
    _, server = start()
    for section, lines, cause in [
        ("", [], "needs a section or lines"),
        ("ntp", ["ntp server 10.0.0.1", "hostname a"], "line 2: it is outside the section"),
        (ACL, ["permit ip any any", "interface Loopback0"], "line 2: it is outside the section"),
        (ACL, ["10 permit ip any any", "10 deny ip any any"], "same number"),
        ("interface", ["description all"], "only the start of a heading"),
    ]:
        replacement = {"section": section, "lines": lines}
        error = server.fails("INVALID_ARGUMENT", "plan_change", device_names=["r1"], replace=replacement)
        assert cause in error["message"]


def test_secrets_are_compared_and_removed_unseen(start, tmp_path):
    lab, server = start(devices=3)
    shown = [line for line in running(lab, "r2") if re.match("router bgp| bgp | network .* mask| neighbor", line)]
    first, second = [line for line in shown if "password" in line]
    lines = [line for line in shown if line not in (first, second)]
    lines.append(first.replace("PlantedBgpKey", "%SECRET{peer}"))
    typed = replace(server, shown[0], lines, "r2")
    assert typed[1:] == [lines[-1].strip(), f"no{second.removesuffix(' PlantedBgpKey')}"]
    assert first.replace("PlantedBgpKey", "Planted-new1") in running(lab, "r2")
    # The heading, by which alone this is known to be a secret, is not among the lines.
    plan(server, "key chain ROUTING > key 1", ["key-string Planted-new2"])
    plan(server, "tacacs server AAA1", ["key Planted-new3"])
    assert "Planted" not in json.dumps(server.audit())


def test_a_secret_that_is_not_set_is_an_error_and_no_difference(simulator, agent):
    server = agent(testbed=simulator("--devices", 1, "--platform", "iosxe").testbed, policy=POLICY)
    replacement = {"section": "snmp-server community", "lines": ["snmp-server community %SECRET{peer} RO"]}
    result = server.call("plan_change", device_names=["r1"], replace=replacement)
    assert "differences" not in result and "PEER_PASSWORD" in result["message"]


def test_a_redacted_reading_complies_with_its_own_device(start):
    _, server = start()
    shown = server.ok("pyats_run_show_command", device_name="r1", command="show running-config")["output"]
    assert "<secret:" in shown and plan(server, "", [shown])["complies"] == ["r1"]


def test_each_step_applies_to_what_those_before_it_lead_to(start):
    lab, server = start()
    parts = [
        {"config_commands": ["ntp server 10.0.0.1", "interface Loopback7", "description new"]},
        {"replace": {"section": "ntp server", "lines": ["ntp server 10.0.0.2"]}},
        {"replace": {"section": ACL, "lines": ["permit ip any any"]}},
    ]
    before = running(lab)
    made = server.ok("plan_change", steps=[{"device_names": ["r1"], **part} for part in parts])
    server.ok("apply_change", plan_id=made["plan_id"])
    added = {"interface Loopback7", " description new", "ntp server 10.0.0.2", ACL, " 10 permit ip any any"}
    assert set(running(lab)) ^ set(before) == added | {"ntp server 192.0.2.123"}


def test_a_change_that_leaves_the_section_otherwise_is_undone(start):
    lab, server = start()
    # The device keeps this line in its negated form, so the section would not be empty.
    lab.control(op="configure", device="r1", lines=["interface Loopback7", "description old", "switchport"])
    before = running(lab)
    made = plan(server, "interface Loopback7", ["description new"])
    error = server.fails("CHANGE_FAILED", "apply_change", plan_id=made["plan_id"])
    assert "is not as intended" in error["message"] and "switchport" in error["message"]
    assert running(lab) == before


@pytest.mark.thorough
@pytest.mark.parametrize("os_name", PLATFORMS)
def test_a_whole_configuration_comes_back(start, os_name):
    lab, server = start(os_name)
    text, before = lab.state("r1")["running_config"], running(lab)
    lab.control(op="configure", device="r1", lines=mixed(os_name))
    assert running(lab) != before
    replace(server, "", [text])
    assert sorted(running(lab)) == sorted(before)
