"""The read tools, on the simulator."""

import json
import stat

import pytest
from harness import free_port, ssh_device, wait_until, write_testbed

SHOW = "pyats_run_show_command"


@pytest.fixture
def lab(simulator):
    return simulator("--devices", 3)


@pytest.fixture
def client(agent, lab):
    return agent(testbed=lab.testbed)


def test_devices_are_listed_and_found_by_alias(client, lab):
    listed = client.ok("pyats_list_devices")["devices"]
    assert {"os": "iosxe", "connections": ["cli"]}.items() <= listed["r1"].items()
    best = client.ok("pyats_search_devices", query=lab.devices()["r2"]["alias"].upper())["matches"][0]
    assert (best["name"], best["score"]) == ("r2", 1.0)
    client.fails("INVALID_ARGUMENT", "pyats_search_devices", query=" ")
    assert "r1" in json.dumps(client.fails("DEVICE_NOT_FOUND", SHOW, device_name="R1", command="show version"))


def test_an_abbreviated_command_is_parsed_and_sent_once(client, lab):
    shown = client.ok(SHOW, device_name="r1", command="sh ip int br", timeout="30")
    assert (shown["status"], shown["parsed"], shown["engine"]) == ("completed", True, "builtin")
    assert shown["output"]["interface"]["Loopback0"]["status"] == "up"
    assert client.ok(SHOW, device_name="r1", command="show version")["output"]["version"]["hostname"] == "r1"
    assert lab.received("r1").count("show ip interface brief") == 1
    assert lab.state("r1")["logins"] == 1


def test_a_ping_runs_once(client, lab):
    routes = client.ok(SHOW, device_name="r2", command="show ip interface brief")["output"]["interface"]
    command = f"ping {routes['Loopback0']['ip_address']}"
    pinged = client.ok("pyats_ping_from_network_device", device_name="r1", command=command)
    assert pinged["output"]["ping"]["statistics"]["success_rate_percent"] == 100.0
    assert lab.received("r1").count(command) == 1


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        (SHOW, "show ip route summary\nclear bgp *"),
        (SHOW, "show clock\rconfig t"),
        (SHOW, "relo"),
        (SHOW, "do wr era"),
        (SHOW, "show running-config | redirect flash:x"),
        (SHOW, "sh run | t flash:x"),
        (SHOW, "ping 192.0.2.1"),
        ("pyats_ping_from_network_device", "ping 192.0.2.1\nclear bgp *"),
        ("pyats_ping_from_network_device", "show version"),
        ("pyats_run_linux_command", "ip route 203.0.113.0 255.255.255.0 Null0"),
        ("pyats_run_linux_command", "show version"),
    ],
)
def test_what_is_not_a_read_never_reaches_the_device(client, lab, tool, command):
    failure = client.fails("COMMAND_DENIED", tool, device_name="r1", command=command)
    assert (failure["status"], failure["tool"], failure["device"], failure["retryable"]) == ("error", tool, "r1", False)
    assert lab.state("r1")["logins"] == 0
    assert [record["event"] for record in client.audit()] == ["denied", "call"]


def test_harmless_words_and_filters_are_allowed(client):
    assert client.call(SHOW, device_name="r1", command="show reload").get("error_code") != "COMMAND_DENIED"
    assert client.ok(SHOW, device_name="r1", command="sh run | i ^hostname")["output"].strip() == "hostname r1"
    section = client.ok(SHOW, device_name="r1", command="show run | section router ospf")["output"]
    assert section.startswith("router ospf") and "hostname" not in section


def test_reading_changes_nothing_and_logs_out(client, lab):
    before = lab.state("r1")["running_config"]
    assert "hostname r1" in client.ok("pyats_show_running_config", device_name="r1")["output"]
    assert "%" in client.ok("pyats_show_logging", device_name="r1")["output"]
    client.process.stdin.close()
    assert client.process.wait(30) == 0
    wait_until(lambda: lab.state("r1")["open_sessions"] == 0, "the logout")
    assert lab.state("r1")["running_config"] == before
    assert [record["line"] for record in client.audit("send")] == [line for line in lab.received("r1") if line]
    for path in (client.state, *client.state.rglob("*")):
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path


def test_planted_secrets_appear_nowhere(client, lab):
    planted = ["Pl4nted-community", "Pl4nted-neighbor", "Pl4nted-user"]
    lines = [f"snmp-server community {planted[0]} RO", f"username probe password 0 {planted[2]}"]
    lab.control(op="configure", device="r1", lines=[*lines, f"tacacs-server key {planted[1]}"])
    planted.append(lab.devices()["r1"]["credentials"]["default"]["password"])

    results = [client.ok("pyats_show_running_config", device_name="r1")]
    assert "snmp-server community <" in results[0]["output"]
    # A filter sees redacted text only, so a secret cannot be guessed a letter at a time.
    assert client.ok(SHOW, device_name="r1", command="show run | include Pl4n")["output"] == ""
    results += [client.call(SHOW, device_name="r1", command=line) for line in ("show startup-config", "show nonsense")]
    results.append(client.ok("pyats_get_operation_log"))
    everything = json.dumps([results, client.audit()]) + client.stderr
    assert [secret for secret in planted if secret in everything] == []


def test_errors_name_their_cause(agent, lab, tmp_path):
    port = lab.state("r1")["port"]
    devices = {
        "mistyped": ssh_device("iosxe", port, "admin", "Wr0ng-password"),
        "closed": ssh_device("iosxe", free_port(), "admin", "unused"),
        "unset": ssh_device("iosxe", port, "admin", "%ENV{NOT_SET_ANYWHERE}"),
        "r2": lab.devices()["r2"],
    }
    client = agent(testbed=write_testbed(tmp_path / "testbed.yaml", **devices))
    client.fails("AUTH_FAILED", SHOW, device_name="mistyped", command="show version")
    assert client.fails("AUTH_LOCKOUT", SHOW, device_name="mistyped", command="show version")["retry_after_sec"] > 200
    assert lab.state("r1")["failed_logins"] == 1
    assert (
        "refused" in client.fails("DEVICE_UNREACHABLE", SHOW, device_name="closed", command="show version")["message"]
    )
    assert "NOT_SET" in client.fails("INVENTORY_ERROR", SHOW, device_name="unset", command="show version")["message"]
    assert (
        "Invalid input" in client.fails("COMMAND_REJECTED", SHOW, device_name="r2", command="show nonsense")["message"]
    )
    assert "Wr0ng" not in json.dumps(client.audit())


def test_a_wrong_shared_password_cannot_lock_the_account(agent, simulator):
    lab = simulator("--devices", 12, "--fault", "reject-login")
    names = [f"r{number}" for number in range(1, 13)]
    report = agent(testbed=lab.testbed).ok("pyats_run_show_command_multi", device_names=names, command="show clock")
    assert report["summary"] == {"total": 12, "success": 0, "failed": 12}
    assert sum(lab.state(name)["failed_logins"] for name in names) == 2


def test_a_changed_host_key_is_refused(client, lab):
    client.ok(SHOW, device_name="r1", command="show clock")
    lab.fault("changed-host-key", "r1")
    lab.control(op="drop_connections", device="r1")
    client.fails("HOST_KEY_CHANGED", SHOW, device_name="r1", command="show clock")


def test_a_timeout_ends_the_command_and_its_output_reaches_nobody(client, lab):
    client.ok(SHOW, device_name="r1", command="show clock")
    lab.fault("slow-output=3000", "r1")
    client.fails("TIMEOUT", SHOW, device_name="r1", command="show running-config", timeout=1)
    lab.heal()
    assert client.ok(SHOW, device_name="r1", command="show version")["parsed"]
    assert lab.state("r1")["logins"] == 2


def test_a_dropped_session_is_replaced(client, lab):
    client.ok(SHOW, device_name="r1", command="show clock")
    lab.control(op="drop_connections", device="r1")
    assert "attempt" not in client.ok(SHOW, device_name="r1", command="show clock")


def test_a_name_and_its_alias_share_one_session(client, lab):
    lab.fault("slow-output=50", "r1")
    names = ["r1", lab.devices()["r1"]["alias"]] * 3
    calls = [client.begin(SHOW, device_name=name, command="show version") for name in names]
    assert all(client.result(call)["parsed"] for call in calls)
    assert lab.state("r1")["logins"] == 1
    assert {record["device_id"] for record in client.audit()} == {"r1"}


def test_a_slow_device_holds_up_no_other(client, lab):
    lab.fault("slow-output=60000", "r1")
    slow = client.begin(SHOW, device_name="r1", command="show clock")
    client.ok(SHOW, device_name="r2", command="show clock")
    assert slow not in client.answers
    client.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": slow}})
    wait_until(lambda: any(record["error_code"] == "CANCELLED" for record in client.audit("call")), "the cancellation")


@pytest.mark.parametrize("tool", ["pyats_run_show_command_multi", "pyats_pcall_show_command"])
def test_a_fan_out_keeps_its_order_and_leads_with_failures(client, tool):
    report = client.ok(tool, device_names='["r3", "nope", "r1"]', command="show run | include ^version")
    assert report["summary"] == {"total": 3, "success": 2, "failed": 1}
    assert [result["device"] for result in report["results"]] == ["r3", "nope", "r1"]
    assert (report["failed"], report["identical"]) == ({"nope": "DEVICE_NOT_FOUND"}, [["r3", "r1"]])
    client.fails("COMMAND_DENIED", tool, device_names=["r1", "r2"], command="reload")
    client.fails("INVALID_ARGUMENT", tool, device_names=[], command="show clock")


def test_the_rate_limit_says_how_long_to_wait(agent, lab):
    client = agent("--max-rpcs-per-minute", 2, testbed=lab.testbed)
    for name in ("r1", "r1", "r2"):
        client.ok(SHOW, device_name=name, command="show clock")
    assert 0 < client.fails("RATE_LIMITED", SHOW, device_name="r1", command="show clock")["retry_after_sec"] <= 60


def test_the_breaker_opens_on_a_dead_device(client, lab):
    lab.fault("unreachable", "r1")
    codes = [client.call(SHOW, device_name="r1", command="show clock")["error_code"] for _ in range(6)]
    assert codes == ["DEVICE_UNREACHABLE"] * 5 + ["CIRCUIT_BREAKER_OPEN"]


def test_malformed_and_unknown_calls_are_audited(client):
    client.fails("INVALID_ARGUMENT", SHOW, device_name="r1")
    assert "The nearest name is pyats_" in client.lacks("pyats_run_show", login={"password": "Hunter-two"})
    client.ok(SHOW, device_name="r2", command="show clock")
    malformed, unknown, good = client.audit("call")
    assert (malformed["status"], malformed["error_code"], malformed["device_id"]) == ("error", "INVALID_ARGUMENT", "r1")
    assert unknown["params"] == {"login": {"password": "***REDACTED***"}}
    assert good["params"]["timeout"] == 60 and good["duration_ms"] > 0 and good["timestamp"].endswith("+00:00")

    log = client.ok("pyats_get_operation_log", device_filter="r2")
    assert (log["total_entries"], log["returned"], log["log"][0]["detail"]) == (3, 1, "show clock")


def test_a_large_result_is_stored_and_can_be_read_whole(agent, lab):
    client = agent("--max-result-bytes", 1000, testbed=lab.testbed)
    whole = agent(testbed=lab.testbed).ok("pyats_show_running_config", device_name="r1")["output"]
    outline = client.ok("pyats_show_running_config", device_name="r1")
    assert outline["truncated"] and "output" not in outline and len(json.dumps(outline)) < 1000

    def read(**arguments):
        return client.ok("read_result", result_id=outline["result_id"], **arguments)

    pages = [read(select=".output")]
    while pages[-1]["next_offset"]:
        pages.append(read(select=".output", offset=pages[-1]["next_offset"]))
    assert len(pages) > 1 and "".join(page["text"] for page in pages) == whole
    assert read(search="^HOSTNAME")["text"].endswith(": hostname r1\n")
    client.fails("NOT_FOUND", "read_result", result_id="0")


def test_select_filters_a_result(client):
    selected = client.ok(SHOW, device_name="r1", command="show version", select=".output.version.hostname")
    assert selected == {"status": "completed", "device": "r1", "selected": "r1"}
    client.fails("INVALID_ARGUMENT", SHOW, device_name="r1", command="show version", select=".[")


def test_an_edited_testbed_is_seen_by_the_next_call(agent, lab, tmp_path):
    testbed = write_testbed(tmp_path / "testbed.yaml", r1=lab.devices()["r1"])
    client = agent(testbed=testbed)
    assert client.ok(SHOW, device_name="r1", command="show version")["output"]["version"]["hostname"] == "r1"
    write_testbed(testbed, r1=lab.devices()["r2"], spare=lab.devices()["r3"])
    assert client.ok(SHOW, device_name="r1", command="show version")["output"]["version"]["hostname"] == "r2"


def test_tools_are_flat_annotated_and_few(client, agent):
    tools = client.tools()
    assert len(tools) <= 45
    for tool in tools.values():
        assert tool["description"] and "readOnlyHint" in tool["annotations"]
        assert not any(keyword in json.dumps(tool["inputSchema"]) for keyword in ("$ref", "anyOf", "oneOf"))
    assert SHOW not in agent().tools()
    assert set(agent("--toolsets", "read").tools()) < set(tools)


def test_a_line_that_is_taken_for_a_log_message_is_not_lost(agent, simulator):
    lab = simulator()
    lab.control(op="replay", device="r1", outputs={"show banner motd": "top\n%SEC-1-WARN: keep out\nbottom"})
    client = agent(testbed=lab.testbed)
    result = client.ok("pyats_run_show_command", device_name="r1", command="show banner motd", raw=True)
    assert result["output"].split() == ["top", "bottom"]
    assert result["unparsed"][0]["lines"] == ["r1: taken out as a log message: %SEC-1-WARN: keep out"]
