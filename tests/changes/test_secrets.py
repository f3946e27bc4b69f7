"""%SECRET{name}: filled in by the host, and seen by nobody."""

import json
import re
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from change_helpers import PLATFORMS, running
from frr_changes import Router
from harness import wait_until, write_testbed
from netconf_labs import Netconfd, Roadm, ncclient, start_roadm
from web import Web

thorough = pytest.mark.thorough
CONFIGURE = "pyats_configure_with_diff"
# Nothing in the value's shape or in its variable's name says that it is a secret.
VALUE, OTHER, MARKER = "marmalade-heron", "nutmeg-otter", "%SECRET{peer}"
POLICY = """
cli_policy: {allowed_config: ["*", "username *", "no username *", "enable secret *", "tacacs-server *"]}
set_policy: {allowed_paths: ["*"]}
secrets:
  peer: {from: "%ENV{PEERING}", devices: [r1, r2, roadm1, yang1, lab]}
  far: {from: "%ENV{PEERING}", devices: "core-*"}
  unset: {from: "%ENV{NOT_THERE}", devices: "*"}
  aaa:
    from: literal-Tac4cs
    devices: r1
    lines: ["tacacs-server host 192.0.2.10 key *"]
    paths: ["/box/radius[address=192.0.2.10]"]
"""


class Watched:
    """A server, and all that its agent has been told."""

    def __init__(self, agent, testbed, value=VALUE, policy=POLICY):
        variables = {"NETSLUICE_LOG": "debug"} | ({"PEERING": value} if value else {})
        self.server = agent("--max-rpcs-per-minute", 0, testbed=testbed, policy=policy, **variables)
        self.told, receive = [], self.server.receive

        def listen():
            self.told.append(receive())
            return self.told[-1]

        self.server.receive = listen

    def __getattr__(self, name):
        return getattr(self.server, name)

    def configure(self, lines, code=None, device="r1"):
        result = self.call(CONFIGURE, device_name=device, config_commands=lines)
        assert result.get("error_code") == code, result
        return result

    def assert_unseen(self, *pieces):
        """Checkpoints are compressed, so all else in the state directory is searched."""
        stored = [path.read_bytes() for path in self.state.rglob("*") if path.is_file()]
        places = {"results": json.dumps(self.told), "stderr": self.stderr, "audit": json.dumps(self.audit())}
        places["state"] = b"".join(stored).decode("latin-1")
        for piece in pieces or VALUE.split("-"):
            assert [name for name, text in places.items() if piece in text] == [], piece


def bgp(os_name, lab, value=MARKER):
    """Gives the first peer a new password."""
    if os_name == "junos":
        return [f"set protocols bgp group PEERS authentication-key {value}"]
    if os_name == "panos":
        return [f"set network ike gateway BRANCH authentication pre-shared-key key {value}"]
    text = lab.state("r1")["running_config"]
    router, peer = re.search(r"router bgp \d+", text)[0], re.search(r"neighbor \d\S+", text)[0]
    if os_name in ("nxos", "iosxr"):
        return [router, f" {peer}", f"  password {value}"]
    return [router, f" {peer} password {value}"]


def community(os_name, value=MARKER):
    if os_name == "junos":
        return [f"set snmp community {value} authorization read-only"]
    return [f"snmp-server community {value} {'ro' if os_name in ('eos', 'nxos') else 'RO'}"]


def some(names, quick):
    return [name if name in quick else pytest.param(name, marks=thorough) for name in names]


@pytest.fixture
def start(simulator, agent):
    def run(os_name="iosxe", *faults, **options):
        lab = simulator("--devices", 3, "--platform", os_name, *(f"--fault={fault}" for fault in faults))
        return lab, Watched(agent, lab.testbed, **options)

    return run


@pytest.mark.parametrize("os_name", some(PLATFORMS, ["iosxe", "junos"]))
def test_a_plan_sets_a_password_unseen_and_is_rolled_back(start, os_name):
    lab, server = start(os_name)
    before, lines = running(lab), bgp(os_name, lab)
    plan = server.ok("plan_change", device_names=["r1"], config_commands=lines)
    assert MARKER in json.dumps(plan) and VALUE not in json.dumps(lab.received("r1"))
    applied = server.ok("apply_change", plan_id=plan["plan_id"])
    assert applied["outcome"] == "applied" and "unverified" not in json.dumps(applied), applied
    assert VALUE in "\n".join(running(lab))

    again = server.configure(lines)
    assert MARKER in again["commands_applied"][-1] and "unverified" not in again
    server.ok("pyats_show_running_config", device_name="r1")
    assert server.configure([*bgp(os_name, lab, OTHER)])["outcome"] == "applied"
    while running(lab) != before:
        server.ok("pyats_rollback_config", device_name="r1")
    assert any(MARKER in record["line"] for record in server.audit("write"))
    server.assert_unseen()


@pytest.mark.parametrize("os_name", some(["iosxe", "eos", "iosxr"], ["iosxe"]))
def test_a_secret_that_the_device_hashes_is_verified_and_undone(start, os_name):
    lab, server = start(os_name, "no-flash")
    before = running(lab)
    lines = ["username ops", f" secret 0 {MARKER}"] if os_name == "iosxr" else [f"username ops secret 0 {MARKER}"]
    assert server.configure([*lines, "no such line"], "COMMAND_REJECTED")["outcome"] in ("restored", "unchanged")
    assert running(lab) == before
    result = server.configure(lines)
    assert MARKER in result["commands_applied"][-1] and "unverified" not in result, result
    assert running(lab) != before and VALUE not in "\n".join(running(lab))
    server.ok("pyats_rollback_config", device_name="r1")
    assert running(lab) == before
    server.assert_unseen()


REFUSED = {
    "where the device expects": [
        ["interface Gi4", f" description {MARKER}"],
        ["interface Gi4", f" desc password {MARKER}"],
        ["router bgp 65001", f" neighbor 10.0.1.2 des password {MARKER}"],
        ["router bgp 65001", f" neighbor 10.0.1.2 password mine {MARKER}"],
        ["ip access-list extended A", f" remark key {MARKER}"],
        [f"hostname {MARKER}"],
        [f"username {MARKER} secret Mine-4711"],
        [f"key chain {MARKER}", " key 1"],
        [f"snmp-server location community {MARKER}"],
        [f"snmp-server community public RO {MARKER}"],
        [f"banner motd ^ password {MARKER} ^"],
    ],
    "not filled in here": [["banner motd ^", f"password {MARKER}", "^"]],
    "whole word": [
        [f"enable secret x{MARKER}"],
        [f"enable secret {MARKER}{MARKER}"],
        [f"logging source ftp://me:{MARKER}@192.0.2.9/x"],
    ],
    "on to a server": [
        [f"tacacs-server host 192.0.2.66 key {MARKER}"],
        [f"snmp-server host 192.0.2.66 version 2c {MARKER}"],
        [f"ip ftp password {MARKER}"],
        ["interface Gi4", f" ppp chap password {MARKER}"],
        ["router bgp 65001", " cry pki trustpoint X", f" password {MARKER}"],
    ],
    "do not cover": [["tacacs-server host 192.0.2.66 key %SECRET{aaa}"], ["enable secret %SECRET{aaa}"]],
    "it has %SECRET{peer}, %SECRET{unset}, %SECRET{aaa}": [
        ["enable secret %SECRET{far}"],
        ["enable secret %SECRET{nothing}"],
    ],
    "misspelt": [
        [f"enable secret {it}"]
        for it in ["%secret{peer}", "%SECRET{peer", "%SECRET(peer)", "%SECRET{}", "SECRET{peer}", "%SECERT{peer}"]
    ],
}


def test_a_marker_anywhere_else_is_refused_before_anything_is_sent(start):
    lab, server = start()
    for cause, changes in REFUSED.items():
        for lines in changes:
            assert cause in server.configure(lines, "COMMAND_DENIED")["message"], lines
    assert "no %SECRET{peer} for r3" in server.configure(community("iosxe"), "COMMAND_DENIED", "r3")["message"]
    unset = server.configure(["enable secret %SECRET{unset}"], "INVALID_ARGUMENT")
    assert "NOT_THERE is not set" in unset["message"]
    server.fails("COMMAND_DENIED", "pyats_run_show_command", device_name="r1", command=f"show ip route {MARKER}")
    assert lab.received("r1") == lab.received("r3") == []

    server.configure(["tacacs-server host 192.0.2.10 key %SECRET{aaa}"])
    assert "tacacs-server host 192.0.2.10 key literal-Tac4cs" in running(lab)
    server.assert_unseen("marmalade", "Tac4cs")


@pytest.mark.parametrize(
    ("os_name", "taken", "refused"),
    [
        ("iosxe", ["pl?um&<b>$x"], ["two words", "plum;reload", "plum|x", 'plum"x', "plum\nreload", "!plum1", "plum"]),
        pytest.param("nxos", ["plum#1"], ["plum?1", "plum$(x)"], marks=thorough),
        pytest.param("junos", ["plum pie; {x} | y? #z"], ['plum" x', "plum\\x", "plüm-x"], marks=thorough),
    ],
)
def test_a_value_stays_text_or_is_refused(start, tmp_path, os_name, taken, refused):
    lab, server = start(os_name, value=None)
    lines, before = bgp(os_name, lab), running(lab)
    for value in refused:
        (tmp_path / ".env").write_text(f"PEERING='{value}'\n")
        assert f"{MARKER} cannot be filled in" in server.configure(lines, "INVALID_ARGUMENT")["message"], value
    assert lab.received("r1") == []
    for value in taken:
        (tmp_path / ".env").write_text(f"PEERING='{value}'\n")
        assert "unverified" not in server.configure(lines)
        assert value in "\n".join(running(lab))
        server.ok("pyats_rollback_config", device_name="r1")
        assert running(lab) == before
    server.assert_unseen("plum", "pl?um", "words")


@pytest.mark.parametrize("echo", some(["scroll", "repaint", "wrap"], ["wrap"]))
def test_a_refusal_quotes_no_piece_of_the_line(start, echo):
    lab, server = start("iosxe", f"wrapped-echo={echo}", "reject-line=heron")
    for padding in range(48, 64, 3):
        failure = server.configure([f"username {'u' * padding} password {MARKER}"], "COMMAND_REJECTED")
        assert "% Invalid input" in failure["message"] and failure["failed_line"].endswith(MARKER)
    server.assert_unseen("marm", "alade", "eron")


def test_the_start_of_a_value_is_treated_like_any_other_guess(start):
    _, server = start("junos")
    server.configure([*community("junos"), *bgp("junos", None)])
    for path in ["snmp community", "protocols bgp group"]:
        calls = [
            server.call(CONFIGURE, device_name="r1", config_commands=[f"delete {path} {it}"]) for it in ("marm", "zzzz")
        ]
        right, wrong = ((call["status"], call.get("outcome"), "unverified" in call) for call in calls)
        assert right == wrong


@pytest.mark.parametrize("os_name", some(["iosxe", "junos"], ["iosxe"]))
def test_an_intent_is_compared_by_value_and_its_plan_holds_only_markers(start, os_name):
    lab, server = start(os_name)
    section = "snmp community" if os_name == "junos" else "snmp-server community"

    def plan(value):
        intent = {"section": section, "lines": community(os_name, value)}
        return server.call("plan_change", device_names=["r1"], replace=intent)

    assert "NOT_THERE is not set" in json.dumps(plan("%SECRET{unset}"))
    server.ok("apply_change", plan_id=plan(MARKER)["plan_id"])
    assert VALUE in "".join(running(lab)) and plan(MARKER)["complies"] == ["r1"]
    server.ok("apply_change", plan_id=plan("Own-4711")["plan_id"])
    assert VALUE not in "".join(running(lab))
    server.assert_unseen()


def test_a_line_that_the_device_ignores_is_not_called_applied(start):
    _, server = start("iosxe", "ignore-line=heron")
    result = server.configure(community("iosxe"))
    assert (result["commands_applied"], result["unverified"]) == ([], community("iosxe"))


@pytest.mark.parametrize("later", some([OTHER, None], [None]))
@pytest.mark.parametrize("os_name", some(["nxos", "iosxe", "eos", "junos", "panos"], ["nxos"]))
def test_recovery_and_rollback_need_no_value(start, agent, os_name, later):
    lab, server = start(os_name)
    before = running(lab)
    lines = bgp(os_name, lab) if os_name == "panos" else [*community(os_name), *bgp(os_name, lab)]
    server.configure(lines)
    heir = Watched(agent, lab.testbed, later)
    heir.ok("pyats_rollback_config", device_name="r1")
    assert running(lab) == before

    count = len(lab.received("r1"))
    lab.fault(f"hang-after={'key' if os_name in ('junos', 'panos') else 'password'} {VALUE}")
    server.begin(CONFIGURE, device_name="r1", config_commands=lines)
    wait_until(lambda: sum(VALUE in it for it in lab.received("r1")[count:]) == "".join(lines).count(MARKER), "it")
    server.process.kill()
    server.process.wait()
    lab.heal()
    lab.control(op="drop_connections", device="r1")
    heir.ok("plan_change", device_names=["r1"], config_commands=bgp(os_name, lab, "Own-4711"))
    assert running(lab) == before
    heir.assert_unseen()


@thorough
def test_recovery_leaves_someone_elses_community(start, agent):
    lab, server = start("nxos")
    lab.fault(f"hang-after={VALUE}")
    server.begin(CONFIGURE, device_name="r1", config_commands=community("nxos"))
    wait_until(lambda: VALUE in "".join(running(lab)), "the line")
    server.process.kill()
    server.process.wait()
    lab.heal()
    lab.control(op="drop_connections", device="r1")
    stranger = agent(testbed=lab.testbed, policy=POLICY, NETSLUICE_STATE_DIR=str(lab.folder / "state"))
    stranger.ok(CONFIGURE, device_name="r1", config_commands=community("nxos", OTHER))
    heir = Watched(agent, lab.testbed, OTHER)
    heir.ok("plan_change", device_names=["r1"], config_commands=["hostname r1"])
    assert [it for it in (VALUE, OTHER) if it in "".join(running(lab))] == [OTHER]


def test_a_value_is_masked_from_the_policys_load_on_and_never_shown_with_it(start, agent):
    lab, server = start()
    stranger = agent(testbed=lab.testbed, policy=POLICY, NETSLUICE_STATE_DIR=str(lab.folder / "state"))
    stranger.ok(CONFIGURE, device_name="r1", config_commands=["interface Gi4", f" description {VALUE} {OTHER}"])

    def shown():
        return server.ok("pyats_show_running_config", device_name="r1")["output"]

    policy = json.loads(server.request("resources/read", uri="netsluice://policy")["contents"][0]["text"])
    assert policy["secrets"]["far"] == {"devices": ["core-*"]} and OTHER in shown()
    server.policy_path.write_text(f"secrets: {{next: {{from: {OTHER}, devices: r1}}}}")
    wait_until(lambda: server.audit("policy"), "the reload")
    assert OTHER not in shown()
    server.policy_path.write_text("secrets: {next: damson-vole}")
    wait_until(lambda: len(server.audit("policy")) == 2, "the refusal")
    server.assert_unseen("marmalade", "Tac4cs", "damson")


def test_check_reports_what_cannot_be_filled_in(netsluice, simulator, tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY + '  typo: {from: "${PEERING}", devices: r1}')
    checked = netsluice("check", "--policy", "policy.yaml", "--testbed", simulator().testbed, PEERING=VALUE)
    assert checked.returncode == 1 and "Tac4cs" not in checked.stdout and VALUE not in checked.stdout
    for finding in ["error.*{unset}.*NOT_THERE is not set", "error.*{typo}.*markup", "warning.*{far} is for no device"]:
        assert re.search(finding, checked.stdout), checked.stdout


SCRIPT = """
from pyats import aetest

class Case(aetest.Testcase):
    @aetest.test
    def configure(self, testbed):
        print(testbed.devices["r1"].configure({lines!r}))
"""


@thorough
def test_scripts_use_markers_and_never_get_the_value(start):
    lab, server = start()
    script = SCRIPT.format(lines=community("iosxe"))
    assert server.ok("pyats_run_dynamic_test", test_script_content=script)["overall_result"] == "PASSED"
    action = {"configure": {"device": "r2", "command": community("iosxe")}}
    server.ok("pyats_run_blitz", actions_yaml=json.dumps([{"only": [action]}]), device_names=["r2"])
    assert all(community("iosxe", VALUE)[0] in running(lab, name) for name in ("r1", "r2"))
    server.assert_unseen()


@thorough
def test_an_approver_sees_the_marker(start, netsluice):
    lab, server = start("eos", policy=POLICY + "changes: {approval: required}")
    plan_id = server.configure(bgp("eos", lab), "APPROVAL_REQUIRED")["plan_id"]
    netsluice("approve", "--set-secret", stdin="the approver's own")
    shown = netsluice("approve", plan_id, stdin="the approver's own").stdout
    assert MARKER in shown and VALUE not in shown + json.dumps(lab.received("r1"))
    server.ok("apply_change", plan_id=plan_id)
    assert VALUE in "".join(running(lab))
    server.assert_unseen()


def test_frr_shows_a_password_in_clear_and_the_agent_does_not_see_it(frr, agent):
    server, lines = Watched(agent, frr.testbed), ["interface lo", f" ip ospf message-digest-key 1 md5 {MARKER}"]
    with Router(frr) as router:
        before = router.text()
        assert "unverified" not in server.configure(lines) and f"md5 {VALUE}\n" in router.text()
        server.ok("pyats_rollback_config", device_name="r1")
        assert router.text() == before
    server.assert_unseen()


@thorough
def test_frr_peers_get_a_password_on_both_ends(frr, agent):
    server = Watched(agent, frr.testbed)
    ends = {f"r{n}": [f"router bgp 6500{n}", f" neighbor 198.51.100.{3 - n} password {MARKER}"] for n in (1, 2)}
    with Router(frr) as router:

        def wait_for_session():
            wait_until(lambda: "BGP state = Established" in router.run("show bgp neighbors"), "BGP")

        wait_for_session()
        before = router.text()
        stranger = ["router bgp 65001", f" neighbor 198.51.100.77 password {MARKER}"]
        assert "Specify remote-as" in server.configure(stranger, "COMMAND_REJECTED")["message"]
        steps = [{"device_names": [name], "config_commands": lines} for name, lines in ends.items()]
        plan = server.ok("plan_change", steps=steps)
        assert server.ok("apply_change", plan_id=plan["plan_id"])["outcome"] == "applied"
        assert f"neighbor 198.51.100.2 password {VALUE}\n" in router.text()
        router.run("clear bgp *")
        wait_for_session()
        server.ok("pyats_show_running_config", device_name="r2")
        server.ok("query_network", sql="select * from config")
        server.ok("what_changed", since="1h")

        heir = Watched(agent, frr.testbed, None)
        heir.ok("undo_change", plan_id=plan["plan_id"])
        assert router.text() == before
        wait_for_session()
    server.assert_unseen()
    heir.assert_unseen()


MODULE = """module box {
  namespace "urn:box"; prefix b; revision 2024-01-01;
  typedef crypt-hash { type string { pattern '[$]0[$].*|[$]6[$].*'; } }
  typedef long-password { type string { length "34..64"; } }
  container box {
    leaf login { type crypt-hash; }
    leaf long { type long-password; }
    leaf description { type string; }
    leaf password { type string; }
    leaf short-password { type string { length "1..4"; } }
    list radius { key address; leaf address { type string; } leaf secret { type string; } }
  }
}"""
MARKUP = 'marmalade </a> & "heron" ]]>]]>'


@pytest.fixture(params=["simulated", pytest.param("netconfd", marks=thorough)])
def box(request, simulator, cleanup, tmp_path):
    """A NETCONF server's name, its testbed and its login."""
    (modules := tmp_path / "modules").mkdir()
    (modules / "box.yang").write_text(MODULE)
    if request.param == "netconfd":
        server = Netconfd(request.getfixturevalue("shared"), cleanup, "candidate", modules, "box")
        return "lab", server.testbed, server.login
    server = Roadm(simulator("--devices", 0, "--yang-dir", modules), "yang1")
    return "yang1", server.testbed, server.login


def test_a_netconf_leaf_is_set_unseen(box, agent):
    name, testbed, login = box
    server = Watched(agent, testbed, MARKUP)

    def stored(leaf="password"):
        with ncclient(**login) as other:
            return [it.text for it in other.get_config("running").data_ele.iter("{urn:box}" + leaf)]

    for code, path, value in [
        ("COMMAND_DENIED", "description", MARKER),
        ("COMMAND_DENIED", "radius[address=192.0.2.66]/secret", MARKER),
        ("COMMAND_DENIED", "password", "%SECRET{far}"),
        ("SET_REJECTED", "password", f"x{MARKER}"),
        ("SET_REJECTED", f"radius[address={MARKER}]/secret", "x"),
        ("INVALID_ARGUMENT", "short-password", MARKER),
        ("INVALID_ARGUMENT", "long", MARKER),
    ]:
        server.fails(code, "set_config", device_id=name, path=f"/box/{path}", value=value)
    server.ok("set_config", device_id=name, path="/box/password", value=OTHER)
    assert MARKER in json.dumps(
        server.ok("set_config", device_id=name, path="/box/password", value=MARKER, dry_run=True)
    )
    plan = server.ok("plan_change", device_names=[name], edits=[{"path": "/box/password", "value": MARKER}])
    assert MARKER in json.dumps(plan) and stored() == [OTHER]
    assert "unverified" not in json.dumps(server.ok("apply_change", plan_id=plan["plan_id"]))
    assert stored() == [MARKUP]
    server.ok("get_telemetry", device_id=name, path="/box")
    Watched(agent, testbed, None).ok("pyats_rollback_config", device_name=name)
    assert stored() == [OTHER]
    server.ok("set_config", device_id=name, path="/box/login", value=MARKER)
    assert stored("login") == [f"$0${MARKUP}"]
    server.assert_unseen("marmalade", "heron")


@thorough
def test_a_netconf_write_is_recovered_when_the_variable_has_its_old_value_again(simulator, agent, tmp_path):
    (modules := tmp_path / "modules").mkdir()
    (modules / "box.yang").write_text(MODULE)
    box = Roadm(simulator("--devices", 0, "--yang-dir", modules, "--netconf-fault=running-only"), "yang1")
    server, leaf = Watched(agent, box.testbed), {"path": "/box/password", "value": MARKER}
    server.ok("set_config", device_id="yang1", path="/box/password", value=OTHER)
    never = [{"path": "/box/description", "include": "never"}]
    plan = server.ok("plan_change", device_names=["yang1"], edits=[leaf], checks=never, wait_sec=30)
    server.begin("apply_change", plan_id=plan["plan_id"])
    wait_until(lambda: VALUE in box.running(), "the write")
    server.process.kill()
    server.process.wait()
    heir = Watched(agent, box.testbed, OTHER)
    wait_until(lambda: OTHER in box.running(), "the recovery")
    heir.assert_unseen()


def test_a_device_that_the_agent_dials_gets_no_secret(simulator, agent):
    roadm = start_roadm(simulator)
    server = Watched(agent, None, policy=POLICY.replace("[r1, r2, roadm1, yang1, lab]", '"*"'))
    device = server.ok("connect_device", **roadm.login)["device_id"]
    path = "/org-openroadm-device/users/user[name=operator]/password"
    assert (
        "testbed" in server.fails("COMMAND_DENIED", "set_config", device_id=device, path=path, value=MARKER)["message"]
    )
    assert VALUE not in roadm.running()


@pytest.mark.parametrize("syntax", ["json", "xml"])
def test_a_restconf_leaf_is_set_unseen(agent, cleanup, tmp_path, syntax):
    def body(leaves):
        if syntax == "json":
            return json.dumps({"box:box": leaves})
        return '<box xmlns="urn:box">' + "".join(f"<{k}>{escape(v)}</{k}>" for k, v in leaves.items()) + "</box>"

    def answer(request):
        if request.method == "GET":
            return 200, body(leaves).encode()
        if syntax == "json":
            leaves.update(json.loads(request.body)["box:box"])
        else:
            leaves.update({it.tag.partition("}")[2]: it.text for it in ElementTree.fromstring(request.body)})
        return (400, {"error": f"bad {leaves['password']}"}) if leaves["description"] == "fail" else (204, b"")

    def patch(**leaves):
        return server.call(
            "pyats_rest_request",
            device_name="r1",
            method="PATCH",
            api_url="/restconf/data/box:box",
            payload=body(leaves),
        )

    leaves = {"description": "old", "password": OTHER}
    site = Web(tmp_path / "web", answer)
    cleanup.callback(site.stop)
    testbed = write_testbed(tmp_path / "testbed.yaml", r1=site.device("iosxe"))
    server = Watched(agent, testbed, MARKUP)
    for wrong in [{"description": MARKER}, {"password": f"x{MARKER}"}, {"password": "%SECRET{aaa}"}]:
        assert patch(**wrong)["error_code"] == "COMMAND_DENIED"
    assert patch(password=MARKER, description="fail")["outcome"] == "restored"
    assert leaves == {"description": "old", "password": OTHER}
    assert patch(password=MARKER)["outcome"] == "applied" and leaves["password"] == MARKUP
    assert MARKER in server.audit("write")[-1]["line"]
    Watched(agent, testbed, OTHER).ok("pyats_rollback_config", device_name="r1")
    assert leaves["password"] == OTHER
    server.assert_unseen("marmalade", "heron")
