"""The checks of a plan: on other devices, in SQL, and by YANG path."""

import json

import pytest
from change_helpers import POLICY, describe, running
from netconf_labs import ALLOW_ALL, DESCRIPTION, value

HARMLESS = describe("iosxe", "checked")
AT_ONCE = {"wait_sec": 0, "hold_sec": 0}
DESCRIBED = "SELECT count(*), device FROM interfaces WHERE description = 'checked'"


@pytest.fixture
def lab(simulator):
    return simulator("--devices", 3, "--roadm")


def proposal(*checks, devices=("r1",), lines=HARMLESS):
    return {"device_names": list(devices), "config_commands": lines, "checks": list(checks), **AT_ONCE}


def apply(server, *checks, **options):
    return server.call("apply_change", plan_id=server.ok("plan_change", **proposal(*checks, **options))["plan_id"])


def failed_check(result):
    assert result["error_code"] == "CHANGE_FAILED", result
    return next(part["failed_check"] for part in [result, *result["results"]] if "failed_check" in part)


def test_a_check_runs_on_the_device_that_it_names_or_on_each_that_is_changed(lab, agent):
    server, before = agent(testbed=lab.testbed, policy=POLICY), running(lab)
    on_r3 = {"device_name": "router-3", "command": "show running-config", "include": "description checked"}
    failure = apply(server, on_r3)
    assert "failed on r3" in failure["message"] and running(lab) == before
    quoted = failed_check(failure)
    assert quoted["device"] == "r3" and "hostname r3" in quoted["output_start"]
    assert "Planted" not in json.dumps(failure)

    everywhere = {"command": "show clock", "include": "UTC"}
    assert "error_code" not in apply(server, on_r3, everywhere, devices=["r1", "r3"])
    assert ["show clock" in lab.received(name) for name in ("r1", "r2", "r3")] == [True, False, True]


def test_a_query_sees_the_network_after_the_change(lab, agent):
    server, before = agent(testbed=lab.testbed, policy=POLICY), running(lab)
    server.ok("query_network", sql=DESCRIBED, device_names=["r?"])
    for sql, reason in [(f"{DESCRIBED} AND device = 'r2'", "0, false or NULL"), ("SELECT 1 WHERE 0", "no row")]:
        failure = apply(server, {"sql": sql, "device_name": "r?"})
        assert reason in failure["message"] and failed_check(failure)["sql"] == sql and running(lab) == before
    passing = [
        {"sql": DESCRIBED, "device_name": "r?"},
        {"sql": DESCRIBED, "device_name": "r?", "include": "^1 r1$", "query": "contains_key_value('device', 'r1')"},
        {"sql": DESCRIBED, "device_name": "r2", "include": "^0 NULL$"},
    ]
    assert "error_code" not in apply(server, *passing)


def test_a_query_does_not_pass_on_a_device_that_cannot_be_read(lab, agent):
    server, before = agent(testbed=lab.testbed, policy=POLICY), running(lab)
    lab.fault("unreachable", "r3")
    failure = apply(server, {"sql": "SELECT count(*) = 0 FROM interfaces WHERE mtu = 1", "device_name": "r?"})
    assert "interfaces of r3" in failure["message"] and running(lab) == before


def test_a_path_is_read_while_its_device_waits_for_the_confirmation(lab, agent):
    server = agent(testbed=lab.testbed, policy=POLICY + ALLOW_ALL)
    before = value(server, "roadm1", DESCRIPTION)

    def edit(*checks):
        edits = [{"path": DESCRIPTION, "value": "checked"}]
        plan = server.ok("plan_change", device_names=["roadm1"], edits=edits, checks=checks, **AT_ONCE)
        return server.call("apply_change", plan_id=plan["plan_id"])

    assert failed_check(edit({"path": DESCRIPTION, "include": "description"}))["output_start"] == "checked"
    assert "no data" in edit({"path": DESCRIPTION.replace("eth0", "eth99")})["message"]
    assert value(server, "roadm1", DESCRIPTION) == before
    query = "contains_key_value('description', 'checked')"
    assert "error_code" not in edit({"path": DESCRIPTION}, {"path": "/interfaces", "query": query})

    users = {"device_name": "roadm1", "path": "/org-openroadm-device/users"}
    assert "error_code" not in apply(server, users | {"include": "operator", "exclude": "Planted"})


def test_checks_that_could_never_run_are_refused_with_the_plan(lab, agent):
    server = agent(testbed=lab.testbed, policy=POLICY)
    clock = {"command": "show clock", "include": "UTC"}
    for code, check in [
        ("INVALID_ARGUMENT", {"include": "x"}),
        ("INVALID_ARGUMENT", clock | {"sql": "SELECT 1"}),
        ("INVALID_ARGUMENT", clock | {"device": "r2"}),
        ("INVALID_ARGUMENT", {"sql": "DELETE FROM bgp"}),
        ("INVALID_ARGUMENT", {"sql": "SELECT nothing FROM bgp"}),
        ("DEVICE_NOT_FOUND", clock | {"device_name": "r9"}),
        ("DEVICE_NOT_FOUND", {"sql": "SELECT 1", "device_name": "core-*"}),
        ("COMMAND_DENIED", {"command": "clear counters Gi2", "include": "x", "device_name": "r2"}),
        ("PATH_NOT_FOUND", {"path": "/nothing", "device_name": "roadm1"}),
    ]:
        server.fails(code, "plan_change", **proposal(check))
    for check, cause in [
        (clock | {"device_name": "roadm1"}, "cannot run on roadm1"),
        ({"sql": DESCRIBED}, "interfaces of roadm1"),
    ]:
        assert cause in server.call("plan_change", **proposal(check))["message"]


def test_a_check_stays_within_the_tokens_devices(lab, serve, netsluice):
    token = netsluice("token", "add", "edge", "--devices", "r1", "--write").stdout.strip()
    server = serve(testbed=lab.testbed, policy=POLICY)
    for check in [{"command": "show clock", "include": "UTC"}, {"sql": DESCRIBED}]:
        refusal = server.call("plan_change", token, **proposal(check | {"device_name": "r3"}))
        assert refusal["error_code"] == "GRANT_DENIED", refusal
    plan = server.call("plan_change", token, **proposal({"sql": "SELECT count(DISTINCT device) = 1 FROM interfaces"}))
    assert "error_code" not in server.call("apply_change", token, plan_id=plan["plan_id"])
    assert lab.state("r3")["logins"] == 0


def test_checks_meet_no_rate_limit(lab, agent):
    server = agent("--max-rpcs-per-minute", 8, testbed=lab.testbed, policy=POLICY)
    checks = [{"device_name": "r3", "command": "show clock", "include": "UTC"}] * 12
    assert "error_code" not in apply(server, *checks)
    assert lab.received("r3").count("show clock") == 12
