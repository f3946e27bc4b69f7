"""The guard on the simulator's chain of routers, where protocols converge at once."""

import json
import re

import pytest
from change_helpers import PLATFORMS, cut_off, running
from harness import wait_until

POLICY = 'cli_policy: {allowed_config: ["*"]}\n'
SHUT_UPLINK = ["interface GigabitEthernet2", " shutdown"]
HARMLESS = ["interface Loopback7", " ip address 10.77.0.1 255.255.255.255"]
ACROSS = {"source": "10.100.1.1", "destination": "10.100.3.1"}
BLOCK = [
    *("ip access-list extended BLOCK", " deny ip any host 10.100.3.1", " permit ip any any"),
    *("interface GigabitEthernet3", " ip access-group BLOCK in"),
]


def apply(call, device, lines, **more):
    more = {"wait_sec": 0, "hold_sec": 0} | more
    plan = call("plan_change", device_names=[device], config_commands=lines, **more)
    return call("apply_change", plan_id=plan["plan_id"]) if "error_code" not in plan else plan


def lost(result, key="lost"):
    return {(it["kind"], it.get("device")) for it in result["impact"].get(key, [])}


@pytest.fixture
def start(simulator, agent):
    def start(*arguments, changes="{}"):
        lab = simulator("--devices", 3, *arguments)
        return lab, agent("--max-rpcs-per-minute", 0, testbed=lab.testbed, policy=f"{POLICY}changes: {changes}")

    return start


def test_a_loss_is_undone_until_it_is_declared(start):
    lab, server = start()
    before = running(lab)
    result = apply(server.call, "r1", SHUT_UPLINK)
    assert result["outcome"] == "restored" and running(lab) == before
    assert {(kind, it) for kind in ("link", "ospf", "bgp", "prefixes") for it in ("r1", "r2")} == lost(result)
    declared = result["impact"]["expect_loss"]
    assert declared == [{"device": "r1", "interface": "GigabitEthernet2"}]
    assert json.dumps(declared, separators=(",", ":")) in result["message"]

    for entry, cause in [
        ({"device": "r1"}, "just one of"),
        ({"device": "r1", "prefix": "10.0.0.0/33"}, "no prefix"),
        ({"device": "r1", "interface": "Gi9"}, "no such interface"),
        ({"device": "r1", "peer": "10.9.9.9"}, "no such peer"),
        ({"device": "x*", "peer": "r1"}, "no such device"),
    ]:
        assert cause in apply(server.call, "r1", SHUT_UPLINK, expect_loss=[entry])["message"]
    result = apply(server.call, "r1", SHUT_UPLINK, expect_loss=[{"device": "r?", "interface": "Gi2"}])
    assert (result["outcome"], result["impact"]["guarded"], lost(result)) == ("applied", True, set())
    assert ("bgp", "r2") in lost(result, "expected")


def test_a_direct_write_reports_a_loss_and_keeps_the_policys_flows(start):
    lab, server = start(changes=json.dumps({"keep": [ACROSS, {"source": "r1", "destination": "10.99.0.1"}]}))
    result = server.call("pyats_configure_device", device_name="r2", config_commands=BLOCK)
    assert result["outcome"] == "restored" and "BLOCK" in result["message"], result
    assert [it["status"] for it in result["impact"]["flows"]] == ["broken", "already_broken"]

    lab, server = start()
    result = server.ok("pyats_configure_device", device_name="r1", config_commands=SHUT_UPLINK)
    assert ("bgp", "r1") in lost(result) and result["impact"]["not_waited_for"]
    assert lab.state("r3")["logins"] == 0


@pytest.mark.thorough
def test_enforce_undoes_a_direct_write(start):
    _, server = start(changes="{guard: enforce}")
    result = server.fails("CHANGE_FAILED", "pyats_configure_device", device_name="r1", config_commands=SHUT_UPLINK)
    assert result["outcome"] == "restored" and "plan_change" in result["message"]


@pytest.mark.thorough
@pytest.mark.parametrize("os_name", ["ios", "nxos", "iosxr", "eos", "junos"])
def test_each_platform_shows_its_losses(start, os_name):
    _, server = start("--platform", os_name)
    lan = PLATFORMS[os_name].lan
    lines = [f"set interfaces {lan} disable"] if os_name == "junos" else [f"interface {lan}", " shutdown"]
    result = apply(server.call, "r2", lines)
    assert result["outcome"] == "restored" and {("link", "r2"), ("prefixes", "r1")} <= lost(result), result
    assert result["impact"]["expect_loss"] == [{"device": "r2", "interface": lan}]
    result = apply(server.call, "r2", lines, expect_loss=result["impact"]["expect_loss"])
    assert (result["outcome"], result["impact"]["guarded"]) == ("applied", True), result


@pytest.mark.thorough
def test_a_filter_that_blocks_a_protocol_is_caught_while_its_sessions_are_still_up(start):
    _, server = start()
    for entries, kind in [
        (["deny ospf any any"], "ospf"),
        (["deny tcp any any eq bgp", "deny tcp any eq bgp any"], "bgp"),
    ]:
        result = apply(server.call, "r2", [BLOCK[0], *(f" {it}" for it in entries), *BLOCK[2:]])
        assert result["outcome"] == "restored" and lost(result) == {(kind, "r2")}, result
    assert apply(server.call, "r2", BLOCK)["outcome"] == "applied"


@pytest.mark.thorough
def test_a_flow_must_be_traceable_and_delivered(start):
    _, server = start()
    for flow, code in [
        ({"source": "r9", "destination": "r1"}, "DEVICE_NOT_FOUND"),
        ({"source": "10.99.0.1", "destination": "r1"}, "NOT_FOUND"),
        (ACROSS | {"protocol": "icmp", "port": 1}, "INVALID_ARGUMENT"),
        ({"source": "r1", "destination": "r2", "vrf": "none"}, "INVALID_ARGUMENT"),
    ]:
        assert apply(server.call, "r1", HARMLESS, keep=[flow])["error_code"] == code
    server.ok("pyats_configure_device", device_name="r2", config_commands=BLOCK)
    assert apply(server.call, "r1", HARMLESS, keep=[ACROSS])["outcome"] == "restored"
    result = apply(server.call, "r2", [BLOCK[3], " no ip access-group BLOCK in"], keep=[ACROSS])
    assert result["impact"]["flows"] == [ACROSS | {"status": "kept", "verdict": "delivered"}]


@pytest.mark.thorough
def test_what_cannot_be_read_is_not_called_guarded_and_what_goes_silent_is_harm(start):
    lab, server = start()
    lab.fault("not-authorized=route", "r2")
    impact = apply(server.call, "r1", HARMLESS)["impact"]
    assert impact["guarded"] is False
    assert [(it["devices"], it["tables"]) for it in impact["not_guarded"]] == [(["r2"], ["routes"])]

    lab.heal()
    lines = ["interface Loopback8", " ip address 10.78.0.1 255.255.255.255"]
    plan = server.ok("plan_change", device_names=["r1"], config_commands=lines, wait_sec=1, hold_sec=4)
    applying = server.begin("apply_change", plan_id=plan["plan_id"])
    wait_until(lambda: "interface Loopback8" in running(lab), "the change")
    lab.control(op="configure", device="r2", lines=cut_off("iosxe"))
    result = server.result(applying)
    assert result["outcome"] == "restored" and ("unreadable", "r2") in lost(result), result


@pytest.mark.thorough
def test_a_scoped_token_cannot_escape_the_guard_or_learn_from_it(simulator, serve, netsluice):
    lab = simulator("--devices", 3)
    server = serve(testbed=lab.testbed, policy=f"{POLICY}changes: {json.dumps({'keep': [ACROSS]})}")
    token = netsluice("token", "add", "narrow", "--devices", "r2", "--write").stdout.strip()

    def call(tool, **arguments):
        result = server.call(tool, token, **arguments)
        assert not re.search(r"\br[13]\b", json.dumps(result.get("impact", "")) + result.get("message", "")), result
        return result

    result = apply(call, "r2", BLOCK)
    assert result["outcome"] == "restored" and "10.100.1.1" not in json.dumps(result), result
    withdraw = ["router bgp 65002", " no network 10.100.2.0 mask 255.255.255.0"]
    result = apply(call, "r2", withdraw)
    assert result["outcome"] == "restored" and result["impact"]["lost_out_of_scope"], result
    assert result["impact"]["expect_loss"] == [{"device": "r2", "prefix": "10.100.2.0/24"}]

    hidden, unknown = (
        apply(
            lambda tool, **it: server.call(tool, token, **it),
            "r2",
            HARMLESS,
            keep=[{"source": name, "destination": "r2"}],
        )
        for name in ("r1", "r9")
    )
    assert hidden["message"].replace("r1", "r9") == unknown["message"]
    assert apply(call, "r2", HARMLESS, keep=[ACROSS])["error_code"] == "NOT_FOUND"
    flows = apply(call, "r2", HARMLESS, keep=[{"source": "r2", "destination": "10.100.3.1"}])["impact"]["flows"]
    assert [it["status"] for it in flows] == ["unproven"]


@pytest.mark.thorough
def test_a_plan_reads_its_neighbours_and_its_flows_path_of_many_devices(simulator, agent):
    lab = simulator("--devices", 200)
    server = agent("--max-rpcs-per-minute", 0, testbed=lab.testbed, policy=POLICY)

    def asked():
        return {f"r{it}": len(lab.commands(f"r{it}")) for it in range(1, 201)}

    assert apply(server.call, "r2", HARMLESS)["impact"]["watched"] == ["r1", "r2", "r3"]
    assert [name for name, count in asked().items() if count] == ["r1", "r2", "r3"]
    server.ok("query_network", sql="SELECT count(*) FROM addresses")
    before = asked()
    assert (
        apply(server.call, "r1", HARMLESS[:1] + [" ip address 10.77.1.1 255.255.255.255"], keep=[ACROSS])["outcome"]
        == "applied"
    )
    assert [name for name, count in asked().items() if count > before[name]] == ["r1", "r2", "r3"]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("routes", "left", "key"), [(12_000, 11_995, "ignored"), (12_000, 11_000, "lost"), (100_000, 0, "lost")]
)
def test_only_a_few_routes_may_go_by_themselves_and_any_number_make_a_small_result(start, routes, left, key):
    lab, server = start("--fault", f"r1:routes={routes}")
    plan = server.ok("plan_change", device_names=["r1"], config_commands=HARMLESS, wait_sec=0)
    applying = server.begin("apply_change", plan_id=plan["plan_id"])
    wait_until(lambda: HARMLESS[0] in running(lab), "the change")
    lab.fault(f"routes={left}", "r1")
    result = server.result(applying)
    assert result["outcome"] == ("applied" if key == "ignored" else "restored")
    [loss] = result["impact"][key]
    assert len(loss["prefixes"]) + loss.get("more", 0) == routes - left
    assert len(result["impact"].get("expect_loss", [])) <= 8 and len(json.dumps(result)) < 3500
