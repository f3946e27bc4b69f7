"""What one token cannot see or do."""

import json

import pytest
import yaml
from change_helpers import POLICY, describe, running
from harness import INITIALIZE, RpcError

SHOW = "pyats_run_show_command"
LINES = describe("iosxe", "changed")
WIDE_POLICY = POLICY + 'set_policy: {allowed_paths: ["*"]}\nchanges: {allow_save: true}\n'
CONFIRMATION = "I UNDERSTAND THIS IS A REAL DEVICE OPERATION"
AETEST = """
from pyats import aetest
class Case(aetest.Testcase):
    @aetest.test
    def check(self, testbed):
        {}
"""
ROBOT = """*** Settings ***
Library    pyats.robot.pyATSRobot
Library    unicon.robot.UniconRobot
*** Test Cases ***
Change
    use testbed "any"
    connect to device "{0}"
    configure "ntp server 192.0.2.77" on device "{0}"
"""


def has_python(server):
    result = server.call("pyats_run_dynamic_test", test_script_content=AETEST.format("pass"))
    return result.get("error_code") != "UNSUPPORTED"


def writing_calls(device):
    """Arguments with which each tool would change a router."""
    one = {"device_name": device, "config_commands": LINES}
    many = {"device_names": [device], "config_commands": LINES}
    blitz = [{"change": [{"configure": {"device": device, "command": LINES}}]}]
    script = f"device = testbed.devices[{device!r}]; device.connect(); device.configure({LINES!r})"
    return {
        "pyats_configure_device": one,
        "pyats_configure_with_diff": one,
        "pyats_configure_devices_multi": many,
        "pyats_pcall_configure_devices": many,
        "pyats_rollback_config": {"device_name": device},
        "save_config": {"device_name": device},
        "pyats_clean_device": {
            "device_name": device,
            "commands": ["clear counters GigabitEthernet4"],
            "dry_run": False,
            "confirm": CONFIRMATION,
        },
        "pyats_rest_request": {
            "device_name": device,
            "method": "PATCH",
            "api_url": "/restconf/data/ietf-interfaces:interfaces/interface=GigabitEthernet4",
            "payload": json.dumps({"ietf-interfaces:interface": {"name": "GigabitEthernet4", "description": "rest"}}),
        },
        "pyats_run_blitz": {"actions_yaml": yaml.safe_dump(blitz), "device_names": [device]},
        "pyats_run_dynamic_test": {"test_script_content": AETEST.format(script)},
        "pyats_run_robot": {"robot_script_content": ROBOT.format(device)},
    }


@pytest.fixture
def lab(simulator):
    return simulator("--devices", 2, "--https", "--roadm")


@pytest.fixture
def token(netsluice):
    return lambda *arguments: netsluice("token", "add", *arguments).stdout.strip()


def test_a_named_token_is_scoped_audited_and_revocable(serve, netsluice):
    server = serve("--demo")
    token = netsluice("token", "add", "night-shift", "--devices", "r1").stdout.strip()
    assert list(server.call("pyats_list_devices", token)["devices"]) == ["r1"]
    assert server.call(SHOW, token, device_name="r1", command="show clock")["status"] == "completed"
    for name in ("r2", "r22"):
        refusal = server.call(SHOW, token, device_name=name, command="show clock")
        assert refusal["error_code"] == "GRANT_DENIED" and "r3" not in json.dumps(refusal)
    write = server.call("pyats_configure_device", token, device_name="r1", config_commands=["interface Loopback9"])
    assert write["error_code"] == "GRANT_DENIED"
    assert {record["identity"] for record in server.audit("call")} == {"night-shift"}
    assert token not in netsluice("token", "list").stdout

    netsluice("token", "remove", "night-shift")
    assert server.post(INITIALIZE, token=token)[0] == 401


def test_one_identity_sees_nothing_of_another_s(serve, netsluice):
    server = serve("--demo", "--max-result-bytes", 1500)
    other = netsluice("token", "add", "other", "--write").stdout.strip()
    result_id = server.call("pyats_show_running_config", device_name="r1")["result_id"]
    task_id = server.start_task("pyats_configure_device", device_name="r2", config_commands=["interface Loopback8"])
    plan_id = server.call("plan_change", device_names=["r1"], config_commands=["interface Loopback9"])["plan_id"]
    session = server.call("connect_device", simulate="openroadm")["device_id"]
    mcp_session = server.post(INITIALIZE)[1]["mcp-session-id"]

    assert server.call("pyats_get_operation_log", other)["log"] == []
    assert server.call("read_result", other, result_id=result_id)["error_code"] == "NOT_FOUND"
    assert server.call("apply_change", other, plan_id=plan_id)["error_code"] == "NOT_FOUND"
    assert server.call("list_devices", other)["devices"] == []
    assert server.call("doctor", other, device_id=session)["error_code"] == "DEVICE_NOT_CONNECTED"
    for method in ("tasks/get", "tasks/cancel"):
        with pytest.raises(RpcError, match="unknown"):
            server.request(method, other, tasks=True, taskId=task_id)
    ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
    assert server.post(ping, token=other, Mcp_Session_Id=mcp_session)[0] == 404
    assert server.call("read_result", result_id=result_id)["status"] == "completed"


def test_a_checkpoint_is_for_its_owner(serve, lab, token):
    server, other = serve(testbed=lab.testbed, policy=POLICY), token("other", "--write")
    before = running(lab)
    checkpoint = server.call("pyats_configure_device", device_name="r1", config_commands=LINES)["checkpoint_id"]
    for named in ({}, {"checkpoint_id": checkpoint}):
        refusal = server.call("pyats_rollback_config", other, device_name="r1", **named)
        assert refusal["error_code"] == "NOT_FOUND" and "description" not in json.dumps(refusal)
    assert running(lab) != before
    server.call("pyats_rollback_config", device_name="r1", checkpoint_id=checkpoint)
    assert running(lab) == before


def test_snapshots_and_artifacts_are_for_their_owner(serve, lab, token):
    server, other = serve(testbed=lab.testbed), token("other", "--write")
    if not has_python(server):
        pytest.skip("this build has no Python")
    server.call("pyats_learn_feature", device_name="r1", feature="arp", snapshot_label="mine")
    labels = {"device_name": "r1", "feature": "arp", "label_a": "mine", "label_b": "mine"}
    assert server.call("pyats_diff_learned_snapshots", **labels)["diff"] == ""
    assert server.call("pyats_diff_learned_snapshots", other, **labels)["error_code"] == "NOT_FOUND"

    server.call("pyats_run_dynamic_test", test_script_content=AETEST.format("print('onlymine')"))
    artifact = next(path for path in server.state.glob("artifacts/*/*") if "onlymine" in path.read_text())
    reading = AETEST.format(f"print(open({str(artifact)!r}).read())")
    result = json.dumps(server.call("pyats_run_dynamic_test", other, test_script_content=reading))
    assert "FileNotFoundError" in result and "onlymine" not in result


def test_a_reading_token_writes_through_no_tool(serve, lab, token):
    server, reader = serve(testbed=lab.testbed, policy=WIDE_POLICY), token("reader")
    plan = server.call("plan_change", reader, device_names=["r1"], config_commands=LINES)
    calls = writing_calls("r1") | {
        "apply_change": {"plan_id": plan["plan_id"]},
        "undo_change": {"plan_id": plan["plan_id"]},
        "set_config": {
            "device_id": "roadm1",
            "path": "/interfaces/interface[name=eth0]/config/description",
            "value": "changed",
        },
    }
    writers = [
        tool["name"] for tool in server.request("tools/list")["tools"] if tool["annotations"].get("destructiveHint")
    ]
    if not has_python(server):
        writers = [name for name in writers if name not in ("pyats_run_dynamic_test", "pyats_run_robot")]
    before = running(lab)
    for name in writers:
        assert "is for reading only" in json.dumps(server.call(name, reader, **calls[name])), name
    assert running(lab) == before and not server.audit("write")

    # The same calls do write, with a token that may.
    for name in [name for name in writers if name not in ("apply_change", "undo_change")]:
        lab.control(op="configure", device="r1", lines=describe("iosxe", f"before {name}"))
        if name == "pyats_rollback_config":
            server.call("pyats_configure_device", **calls["pyats_configure_device"])
        count = len(server.audit("write"))
        result = server.call(name, **calls[name])
        assert len(server.audit("write")) > count, result


def test_a_scoped_token_reaches_no_other_device(serve, lab, token):
    server, scoped = serve(testbed=lab.testbed, policy=WIDE_POLICY), token("scoped", "--write", "--devices", "r1")
    for name in ("r2", "router-2"):
        for tool, arguments in writing_calls(name).items():
            server.call(tool, scoped, **arguments)
        both = server.call(f"{SHOW}_multi", scoped, device_names=["r1", name], command="show clock")
        assert (both["summary"]["success"], both["summary"]["failed"]) == (1, 1)
        plan = server.call("plan_change", scoped, device_names=["r1", name], config_commands=LINES)
        assert plan["error_code"] == "GRANT_DENIED"
    everywhere = server.call("pyats_find_interface_by_ip", scoped, ip_address="10.255.0.0/24")
    assert "10.255.0.1" in json.dumps(everywhere) and "r2" not in json.dumps(everywhere)
    assert lab.state("r2")["logins"] == 0 and not server.audit("write")

    roadm = lab.devices()["roadm1"]
    login, port = roadm["credentials"]["default"], roadm["connections"]["netconf"]["port"]
    for host in ("roadm1", "127.0.0.1", "localhost", "::ffff:127.0.0.1"):
        refusal = server.call("connect_device", scoped, host=host, port=port, **login)
        assert refusal["error_code"] == "GRANT_DENIED", refusal
        assert host == "roadm1" or "roadm1" not in json.dumps(refusal)
    assert server.call("get_telemetry", scoped, device_id="roadm1", path="/")["status"] == "error"
    assert lab.state("roadm1")["logins"] == 0


def test_a_scoped_token_learns_no_other_device_s_name(serve, lab, token):
    policy = """
devices:
  - {name: [r1, r2], read_only: true}
  - {name: roadm1, changes: {approval: required}}
plugins: {some-plugin: {devices: [r2]}}
connect: {forbidden: ["192.0.2.2"]}
"""
    server, scoped = serve(testbed=lab.testbed, policy=policy), token("scoped", "--write", "--devices", "r1")
    told = [server.request("resources/read", scoped, uri=f"netsluice://{name}") for name in ("policy", "inventory")]
    rules = json.loads(told[0]["contents"][0]["text"])["devices"]
    assert [(rule["name"], rule["read_only"]) for rule in rules] == [(["r1"], True)]
    told += [server.call("pyats_list_devices", scoped), server.call("pyats_search_devices", scoped, query="r")]
    told += [server.call(SHOW, scoped, device_name="roadm", command="show clock")]
    told += [server.call("doctor", scoped, device_id="roadm"), server.http("GET", "/metrics", token=scoped)[2]]
    assert [name for name in ("r2", "router-2", "roadm1", "192.0.2.2") if name in json.dumps(told)] == []

    def answer(tool, key, name, **arguments):
        return json.dumps(server.call(tool, scoped, **{key: name}, **arguments)).replace(name, "NAME")

    for tool, key, arguments in [(SHOW, "device_name", {"command": "show clock"}), ("doctor", "device_id", {})]:
        assert answer(tool, key, "roadm1", **arguments) == answer(tool, key, "roadm9", **arguments)
