"""What a preview says that a plan will take down."""

import pytest
from change_helpers import POLICY


def test_a_preview_names_what_will_go_and_what_it_cannot_judge(simulator, agent):
    server = agent(testbed=simulator("--devices", 2).testbed, policy=POLICY)

    def impact(*lines, **more):
        return server.ok("plan_change", device_names=["r1"], config_commands=list(lines), **more)["impact"]

    shut = impact("interface Gi2", "shutdown", keep=[{"source": "r1", "destination": "r2"}])
    assert shut["predicted"] and shut["links"] == ["r1 GigabitEthernet2"], shut
    assert shut["adjacencies"] == ["r1 ospf on GigabitEthernet2 with r2"] and shut["sessions"]
    assert {"device": "r1", "interface": "GigabitEthernet2"} in shut["expect_loss"]
    assert "r1 to r2 passes r1" in shut["keep_at_risk"][0]

    meant = impact("interface Gi2", "shutdown", expect_loss=shut["expect_loss"])
    assert "expect_loss" not in meant and "all declared" in meant["note"] and meant["links"], meant
    port = {"device": "r?", "interface": "Gi2"}
    partly = impact("interface Gi2", "shutdown", expect_loss=[port])["expect_loss"]
    assert partly == [port, *(it for it in shut["expect_loss"] if "interface" not in it)]

    unknown = impact("ip cef distributed")
    assert unknown["unjudged"] == ["r1: adding `ip cef distributed`"] and "No loss" not in unknown["note"]
    assert "No loss is foreseen" in impact("ip route 203.0.113.0 255.255.255.0 Null0")["note"]


PLANS = [
    ("r1", "interface eth2; shutdown"),
    ("r4", "interface eth5; shutdown"),
    ("r5", "router bgp 65000; neighbor 192.0.2.2 shutdown"),
    ("r5", "router bgp 65000; no neighbor 10.255.0.1"),
    ("r2", "interface eth4; ip ospf passive"),
    ("r5", "no router ospf"),
    ("r5", "interface eth6; no ip address 192.0.2.1/30"),
    ("r6", "router bgp 65100; address-family ipv4 unicast; no network 172.16.6.0/24"),
    ("r1", "interface lan; shutdown"),
    ("r3", "interface lo; no ip ospf area 0"),
    ("r4", "ip route 172.16.6.0/25 blackhole"),
]


@pytest.mark.thorough
def test_a_plan_passes_the_guard_with_the_losses_that_its_preview_predicts(incidents, agent):
    wrong = []
    with incidents.Lab(incidents.NETWORK) as lab:
        server = agent(testbed=lab.testbed, policy="cli_policy: {allowed_config: ['*', 'no router *']}")

        def is_back():
            return lab.sessions() == lab.baseline[1] and all(map(lab.works, lab.flows())) and lab.settle(2)

        for router, typed in PLANS:
            plan = {"device_names": [router], "config_commands": typed.split("; ")}
            impact = server.ok("plan_change", **plan)["impact"]
            plan_id = server.ok("plan_change", **plan, expect_loss=impact["expect_loss"])["plan_id"]
            applied = server.call("apply_change", plan_id=plan_id)
            if "error_code" in applied or not applied["impact"]["guarded"]:
                wrong.append((typed, impact, applied.get("impact")))
            if "error_code" not in applied:
                server.ok("undo_change", plan_id=plan_id)
            assert incidents.until(is_back, 45), typed
    assert not wrong
