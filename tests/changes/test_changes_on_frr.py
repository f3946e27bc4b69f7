"""Changes on real FRR routers, which have neither a timer nor a checkpoint."""

import json

import pytest
from harness import ROOT, ssh_device, wait_until, write_testbed

POLICY = 'cli_policy: {allowed_config: ["*", "no router *"]}'
PEER = "198.51.100.2"
ESTABLISHED = {"command": f"show bgp neighbors {PEER}", "include": "BGP state = Established"}


def config(server):
    return server.ok("pyats_show_running_config", device_name="r1")["output"]


def is_established(server):
    output = server.ok("pyats_run_show_command", device_name="r1", command=ESTABLISHED["command"], raw=True)["output"]
    return ESTABLISHED["include"] in output


@pytest.fixture
def server(frr, agent):
    server = agent("--max-rpcs-per-minute", 0, testbed=frr.testbed, policy=POLICY)
    wait_until(lambda: is_established(server), "BGP")
    before = config(server)
    yield server
    assert config(server) == before


def test_lines_with_a_question_mark_are_put_back(server):
    listed = "bgp as-path access-list A seq 5 permit ^65002(_65003)?$"
    server.ok("pyats_configure_device", device_name="r1", config_commands=[listed])
    failure = server.call(
        "pyats_configure_device", device_name="r1", config_commands=["no bgp as-path access-list A", "x y"]
    )
    assert failure["outcome"] == "restored" and listed in config(server)
    server.ok("pyats_rollback_config", device_name="r1")


def test_a_top_level_line_does_not_ride_in_under_an_interface(frr, agent, server):
    narrow = agent(testbed=frr.testbed, policy='cli_policy: {allowed_config: ["interface * > *"]}')
    lines = ["interface eth0", "ip nht resolve-via-default"]
    narrow.fails("COMMAND_DENIED", "pyats_configure_device", device_name="r1", config_commands=lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["ip route 10.6.0.0 255.255.0.0 Null0 vrf RED"],
        ["route-map M permit 10", "set metric 1", "set comm 65535:65281 2:2 1:1 add"],
    ],
)
def test_a_line_that_the_router_shows_in_its_own_form_is_undone(server, lines):
    server.ok("pyats_configure_device", device_name="r1", config_commands=["route-map M permit 10"])
    failure = server.call("pyats_configure_device", device_name="r1", config_commands=[*lines, "x y"])
    assert (failure["outcome"], failure["failed_line"], "kept" in failure) == ("restored", "x y", False)
    server.ok("pyats_rollback_config", device_name="r1")


def test_a_forbidden_line_is_known_by_how_the_router_shows_it(frr, agent, server):
    policy = 'cli_policy: {allowed_config: ["*"], forbidden_config: ["route-map * > set community blackhole"]}'
    lines = ["route-map M permit 10", "set community 65535:666"]
    guarded = agent(testbed=frr.testbed, policy=policy)
    guarded.fails("COMMAND_DENIED", "pyats_configure_device", device_name="r1", config_commands=lines)


def test_the_manuals_check_needs_the_session_to_be_established(server):
    example = json.loads((ROOT / "docs/plans.md").read_text().split("```json")[2].split("```")[0])
    checks = json.loads(json.dumps(example["checks"]).replace("10.0.1.2", PEER))
    for line, outcome in [(f"neighbor {PEER} description x", "applied"), (f"no neighbor {PEER}", "restored")]:
        lines = ["router bgp 65001", line]
        plan = server.ok(
            "plan_change", device_names=["r1"], config_commands=lines, checks=checks, wait_sec=0, hold_sec=0
        )
        assert server.call("apply_change", plan_id=plan["plan_id"])["outcome"] == outcome
    server.ok("pyats_rollback_config", device_name="r1")


CHANGES = {
    "adds, alters and removes": f"""
        interface eth0
         description uplink; do not delete
         ip ospf hello-interval 2
        interface lo
         ip address 192.0.2.77/32
        ip route 10.99.0.0/16 blackhole
        no ip route 203.0.113.64/26 blackhole
        ip prefix-list OWN seq 5 permit 192.0.2.0/24 le 32
        route-map OUT permit 10
         match ip address prefix-list OWN
         set metric 50
        router bgp 65001
         neighbor {PEER} description the other router
         neighbor 198.51.100.9 remote-as 65009
         neighbor 198.51.100.9 password PlantedKey
         address-family ipv4 unicast
          no redistribute static
          neighbor {PEER} route-map OUT out
    """,
    "removes sections": f"no router ospf\nrouter bgp 65001\n no neighbor {PEER}\n bgp ebgp-requires-policy",
    "adds sections": "interface dummy9\n description spare\nvrf red\n ip route 10.0.0.0/8 blackhole",
    "replaces a process": "no router bgp 65001\nrouter bgp 65055\n neighbor 198.51.100.9 remote-as 65009",
    "overwrites values": f"router bgp 65001\n bgp router-id 192.0.2.99\n neighbor {PEER} remote-as 65077",
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_rolls_back_to_an_identical_configuration(server, name):
    before = config(server)
    result = server.ok("pyats_configure_with_diff", device_name="r1", config_commands=CHANGES[name])
    assert result["guarantee"] == "host" and config(server) != before
    undone = server.ok("pyats_rollback_config", device_name="r1")
    assert config(server) == before
    assert "Planted" not in json.dumps([result, undone, server.audit()])


@pytest.mark.parametrize("bad", ["ip adress 10.0.0.1/24", "neighbor 198.51.100.77 description unknown peer"])
def test_a_bad_third_line_leaves_nothing_behind(server, bad):
    lines = ["router bgp 65001", f"neighbor {PEER} description half done", bad, "bgp deterministic-med"]
    failure = server.fails("COMMAND_REJECTED", "pyats_configure_device", device_name="r1", config_commands=lines)
    assert (failure["line_number"], failure["outcome"], failure["commands_undone"]) == (3, "restored", lines[:2])


def test_a_change_that_drops_bgp_fails_its_check_and_is_undone(server):
    lines = ["router bgp 65001", f"neighbor {PEER} shutdown"]
    plan = server.ok("plan_change", device_names=["r1"], config_commands=lines, checks=[ESTABLISHED], wait_sec=1)
    failure = server.fails("CHANGE_FAILED", "apply_change", plan_id=plan["plan_id"])
    assert (failure["outcome"], failure["failed_check"]["command"]) == ("restored", ESTABLISHED["command"])
    wait_until(lambda: is_established(server), "BGP")


def test_a_rejected_line_is_noticed_under_the_wrong_driver(server, frr, agent, tmp_path):
    testbed = write_testbed(tmp_path / "wrong.yaml", r1=ssh_device("iosxe", frr.port, "r1", frr.password))
    lines = ["interface lo", "description half done", "no such thing"]
    failure = agent(testbed=testbed, policy=POLICY).call(
        "pyats_configure_device", device_name="r1", config_commands=lines
    )
    assert (failure["line_number"], failure["outcome"]) == (3, "restored"), failure


def test_a_setting_that_only_one_session_sees_is_not_reported_as_a_change(server, frr, agent):
    before = config(server)
    result = server.ok("pyats_configure_with_diff", device_name="r1", config_commands="hostname other")
    assert result["changed"] == (config(agent(testbed=frr.testbed)) != before)
    server.ok("pyats_rollback_config", device_name="r1")
