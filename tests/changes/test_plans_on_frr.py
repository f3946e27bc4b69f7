"""Plans on routers that really forward, judged through the lab's back door."""

import pytest
from change_helpers import POLICY

pytestmark = pytest.mark.thorough


def end(device, port, address, local_as, peer, peer_as):
    lines = [f"interface {port}", f" ip address {address}/30", f"router bgp {local_as}"]
    return {"device_names": [device], "config_commands": [*lines, f" neighbor {peer} remote-as {peer_as}"]}


R6 = end("r6", "eth7", "192.0.2.9", 65100, "192.0.2.10", 65200)
R7 = end("r7", "eth6", "192.0.2.10", 65200, "192.0.2.9", 65100)


@pytest.fixture
def lab(incidents):
    with incidents.Lab(incidents.NETWORK) as lab:
        yield lab


def test_a_peering_comes_and_goes_whole_and_a_failure_leaves_nothing(lab, agent, incidents):
    server = agent("--max-rpcs-per-minute", 0, testbed=lab.testbed, policy=POLICY)

    def apply(**plan):
        return server.call("apply_change", plan_id=server.ok("plan_change", **plan)["plan_id"])

    is_up = "SELECT 1 FROM bgp WHERE peer_address = '192.0.2.10' AND state = 'established'"
    applied = apply(steps=[R6, R7], checks=[{"device_name": "r6", "sql": is_up}], wait_sec=60)
    assert "BGP state = Established" in lab.show("r7", "show bgp neighbors 192.0.2.9"), applied
    undone = server.ok("undo_change", plan_id=applied["plan_id"])
    assert "192.0.2.10" in str(undone["impact"]["lost"]) and "lost" in undone["message"] and lab.healed()

    bad = R7 | {"config_commands": [*R7["config_commands"], " neighbor 192.0.2.9 no-such-setting"]}
    assert apply(steps=[R6, bad])["outcome"] == "restored" and lab.healed()

    # The kernel would drop the old address again if the new one were removed after it had come back.
    lines = ["interface lan", " no ip address 172.16.6.1/24", " ip address 172.16.6.2/24"]
    keep = [{"source": "h1", "destination": incidents.H2.destination}]
    assert apply(device_names=["r6"], config_commands=lines, keep=keep, wait_sec=2)["outcome"] == "restored"
    assert "172.16.6.1/24" in lab.run("r6", "ip address show lan") and lab.healed()

    plan_id = apply(device_names=["r6"], config_commands=["route-map NEW permit 10", " set metric 5"])["plan_id"]
    lab.configure("r6", "router bgp 65100", "neighbor 192.0.2.1 route-map NEW in")
    assert "route-map NEW in" in server.fails("STALE_PLAN", "undo_change", plan_id=plan_id)["message"]

    direct = server.ok("pyats_configure_device", device_name="r6", config_commands=["interface lan", "shutdown"])
    assert "LOST" in direct["message"] and not lab.works(incidents.H2)
