"""Devices that are reached by a `command` at their proxy."""

import pytest
from change_helpers import PLATFORMS, POLICY, describe, running
from console_server import ConsoleServer
from harness import wait_until, write_testbed

SHOW, CONFIGURE = "pyats_run_show_command", "pyats_configure_with_diff"
OPEN = "open /Lab at 22:21/r1/0"
thorough = pytest.mark.thorough


@pytest.fixture
def start(simulator, agent, cleanup, tmp_path):
    def start(*arguments, edit=lambda entries: None, policy=POLICY, **variables):
        lab = simulator("--devices", 2, "--telnet", *arguments)
        consoles = ConsoleServer(lab)
        cleanup.callback(consoles.stop)
        entries = consoles.devices()
        edit(entries)
        return lab, consoles, agent(testbed=write_testbed(tmp_path / "cml.yaml", **entries), policy=policy, **variables)

    return start


def command(device, text):
    return lambda entries: entries[device]["connections"]["a"].update(command=text)


def hostname(server, device="r1"):
    return server.ok(SHOW, device_name=device, command="show version")["output"]["version"]["hostname"]


def as_a_person(lab, line, *lines):
    """Logs in at the console, and types these keys."""
    login = lab.devices()["r1"]["credentials"]["default"]
    for keys, answer in [("\r", b"name: "), (login["username"] + "\r", b"word: "), (login["password"] + "\r", b"#")]:
        line.press(keys.encode())
        wait_until(lambda answer=answer: line.shown.endswith(answer), "the console")
    for keys in lines:
        line.press(keys.encode())
        wait_until(lambda keys=keys: keys.strip().encode() in line.shown, "the echo")


def test_a_node_is_read_and_changed_on_its_one_line(start):
    lab, consoles, server = start("--enable", edit=command("r2", "open /Lab at 22:21/gone/0"))
    assert hostname(server) == "r1"
    result = server.ok(CONFIGURE, device_name="r1", config_commands=describe("iosxe", "by console"))
    assert (result["outcome"], result["guarantee"]) == ("applied", "device-timer"), result
    assert "over its console" in str(result["warnings"])
    assert " description by console" in running(lab) and not lab.state("r1")["timer"]
    assert (consoles.typed, consoles.lines["r1"].attachments) == ([OPEN], 1)
    assert [it["line"] for it in server.audit("send")][0] == OPEN

    # The server's prompt looks like a router's.
    refusal = server.fails("PROTOCOL_ERROR", SHOW, device_name="r2", command="show clock")
    assert "r2 behind terminal_server" in refusal["error"] and "not found!" in refusal["error"]
    assert set(consoles.typed) <= {OPEN, "open /Lab at 22:21/gone/0", ""}


def test_the_command_is_judged_before_the_server_is_dialled(start, tmp_path):
    policy = "cli_policy: {forbidden_commands: [connect]}"
    _, consoles, server = start(policy=policy)
    for text in ["open /a/r1/0; reboot", "open $(id)", "reload", "clear line 5", "rm -r lab", "bash", "connect 1"]:
        entries = consoles.devices()
        command("r1", text)(entries)
        write_testbed(tmp_path / "cml.yaml", **entries)
        server.fails("COMMAND_DENIED", SHOW, device_name="r1", command="show clock")
    assert consoles.transports == [] and len(server.audit("denied")) == 7


@thorough
def test_what_a_person_left_on_the_console_is_not_run(start):
    lab, consoles, server = start()
    before = running(lab)
    as_a_person(lab, consoles.lines["r1"], "configure terminal\r", "interface Loopback0\r", "shutdown")
    assert hostname(server) == "r1"
    assert running(lab) == before and "end" in [it["line"] for it in server.audit("send")]

    # They come back while our session is idle.
    consoles.lines["r1"].press(b"show clock\rreload")
    wait_until(lambda: consoles.lines["r1"].shown.endswith(b"reload"), "the echo")
    assert hostname(server) == "r1"
    assert not any("reload" in line for line in lab.received("r1"))


@thorough
def test_a_console_is_logged_out_of_unless_someone_else_is_on_it(start):
    lab, consoles, server = start(PYATS_MCP_CONN_CACHE_TTL="2")
    assert [hostname(server, name) for name in ("r1", "r2")] == ["r1", "r2"]
    consoles.lines["r2"].press(b"show clock\r")
    wait_until(lambda: not any(line.attached for line in consoles.lines.values()), "both to be left")
    assert [lab.received(name)[-1] for name in ("r1", "r2")] == ["exit", "show clock"]


@thorough
def test_a_login_that_has_timed_out_is_made_again(start):
    lab, consoles, server = start(edit=lambda entries: entries["r1"].pop("os"))
    assert hostname(server) == "r1"
    lab.control(op="drop_connections", device="r1")
    wait_until(lambda: consoles.lines["r1"].shown.endswith(b"started.\r\n\r\n"), "the logout")
    assert hostname(server) == "r1" and lab.state("r1")["failed_logins"] == 0


@thorough
def test_each_password_goes_only_to_its_own_prompt(start):
    def spoil(entries):
        entries["terminal_server"]["credentials"]["default"]["password"] = "not-the-servers"

    lab, _, server = start(edit=spoil)
    assert "terminal_server" in server.fails("AUTH_FAILED", SHOW, device_name="r1", command="show clock")["error"]
    server.fails("AUTH_LOCKOUT", SHOW, device_name="r2", command="show clock")
    assert lab.state("r1")["failed_logins"] == 0


@thorough
def test_a_candidate_that_someone_left_open_is_not_touched(start):
    lab, consoles, server = start("--platform", "iosxr")
    as_a_person(lab, consoles.lines["r1"], "configure terminal\r", "hostname theirs\r")
    server.fails("DEVICE_BUSY", SHOW, device_name="r1", command="show clock")
    assert lab.received("r1")[-1] == "hostname theirs"


@thorough
@pytest.mark.parametrize("os_name", PLATFORMS)
def test_a_plan_is_checked_kept_and_undone_on_each_platform(start, os_name):
    lab, consoles, server = start("--platform", os_name)
    before = running(lab)
    show = {"junos": "show version", "panos": "show system info"}.get(os_name, "show clock")

    def apply(expected):
        checks = [{"command": show, "include": expected}]
        plan = server.ok(
            "plan_change",
            device_names=["r1"],
            config_commands=describe(os_name, "new"),
            checks=checks,
            wait_sec=0,
            hold_sec=0,
        )
        return plan["plan_id"], server.call("apply_change", plan_id=plan["plan_id"])

    _, result = apply("no such words")
    assert result["outcome"] == "restored" and running(lab) == before, result
    plan_id, result = apply(":")
    assert result["outcome"] == "applied" and running(lab) != before and not lab.state("r1")["timer"], result
    server.ok("undo_change", plan_id=plan_id)
    assert running(lab) == before and consoles.lines["r1"].attachments == 1
