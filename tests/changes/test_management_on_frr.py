"""The management path on real FRR, where the in-band router is behind a relay."""

import pytest

pytestmark = pytest.mark.thorough

POLICY = "cli_policy: {allowed_config: ['*', 'no router *']}\nchanges: {guard: 'off'}"
KEY = "changes.allow_management_path"
EDGE, ON_LINK, BEYOND = "192.168.99.7", "192.168.99.1", "198.51.100.9"
OSPF = " ip ospf area 0\n ip ospf network point-to-point\n ip ospf hello-interval 1\n ip ospf dead-interval 4\n"
BGP = " no bgp ebgp-requires-policy\n timers bgp 1 5\n"
ROUTERS = {
    "edge": f"""interface eth1
 ip address 10.0.0.1/30
{OSPF}interface lan
 ip address 10.7.0.1/24
ip prefix-list THEIRS seq 5 permit 198.51.0.0/16 le 24
ip prefix-list OTHER seq 5 permit 10.0.0.0/8
route-map IN permit 10
 match ip address prefix-list THEIRS
router ospf
 redistribute connected
router bgp 65001
{BGP} neighbor CORE peer-group
 neighbor CORE remote-as 65002
 neighbor 10.0.0.2 peer-group CORE
 neighbor 10.7.0.2 remote-as 65003
 address-family ipv4 unicast
  neighbor CORE route-map IN in
  neighbor 10.7.0.2 prefix-list OTHER in
""",
    "core": f"""interface eth1
 ip address 10.0.0.2/30
{OSPF}interface noc
 ip address 198.51.100.1/24
router ospf
router bgp 65002
{BGP} neighbor 10.0.0.1 remote-as 65001
 neighbor 10.0.0.1 timers connect 1
""",
}
ANYWHERE = [
    "interface mgmt0; shutdown",
    "int mgmt0; shut; no shut",
    f"interface mgmt0; no ip address {EDGE}/24",
    f"interface mgmt0; no ip address {EDGE}/24; ip address {EDGE}/24",
    f"interface mgmt0; description new; no ip addr {EDGE}/24; ip address 192.168.99.8/24",
    "no interface mgmt0",
]
HARMLESS = [
    "interface mgmt0; description the way in",
    "interface mgmt0; ip address 10.99.0.1/24",
    "interface mgmt0; bandwidth 100",
    "ip route 203.0.113.0/24 blackhole",
    "ip route 0.0.0.0/0 10.7.0.2",
    "interface lan; shutdown",
    "ip prefix-list OTHER seq 1 deny any",
    "router bgp 65001; neighbor 10.7.0.2 shutdown",
]
BY_BGP = [
    "router bgp 65001; neighbor 10.0.0.2 shutdown",
    "router bgp 65001; neighbor CORE shutdown",
    "router bgp 65001; no neighbor 10.0.0.2",
    "router bgp 65001; neighbor CORE password Planted",
    "router bgp 65001; address-family ipv4 unicast; no neighbor 10.0.0.2 activate",
    "router bgp 65001; address-family ipv4 unicast; neighbor 10.0.0.2 prefix-list OTHER in",
    "router bgp 65001; bgp shutdown",
    "no router bgp 65001",
    "ip prefix-list THEIRS seq 1 deny any",
    "route-map IN deny 5",
    "no route-map IN",
    "ip protocol bgp route-map NONE",
]
BY_OSPF = [
    "interface eth1; ip ospf passive",
    "interface eth1; no ip ospf area 0",
    "interface eth1; ip ospf hello-interval 3",
]
UPLINK = ["interface eth1; shutdown", "interface eth1; no ip address 10.0.0.1/30", "ip route 10.0.0.2/32 blackhole"]


def overrides(station):
    return [
        f"ip route {station}/32 blackhole",
        f"ip route {station}/32 10.7.0.2",
        f"interface lo; ip address {station}/32",
        f"interface lan; ip address 10.3.3.3 peer {station}/32",
    ]


@pytest.fixture
def lab(incidents):
    # Nothing answers as the second neighbour, so the lab must not wait for it.
    routers = ROUTERS | {"edge": "".join(it for it in ROUTERS["edge"].splitlines(True) if "10.7.0.2" not in it)}
    cables = ["edge:eth1 core:eth1", "core:noc", "edge:lan"]
    with incidents.Lab(incidents.Network(routers, {}, cables, ("edge", "mgmt0", f"{EDGE}/24"))) as lab:
        lab.configure("edge", "router bgp 65001", "neighbor 10.7.0.2 remote-as 65003")
        lab.configure(
            "edge", "router bgp 65001", "address-family ipv4 unicast", "neighbor 10.7.0.2 prefix-list OTHER in"
        )
        yield lab


def test_cutting_in_band_management_is_refused_wherever_the_station_is(incidents, lab, agent):
    wrong = []

    def judge(how, refused, allowed):
        def has_route():
            return how in lab.show("edge", f"show ip route {BEYOND}") or how == "connected"

        assert incidents.until(lambda: has_route() and lab.works(incidents.Flow(incidents.WIRES, EDGE)), 30), how
        # A new server, since the old one's connections came another way.
        server, before = agent(testbed=lab.testbed, policy=POLICY), lab.configs()
        for typed in refused:
            answer = server.call("pyats_configure_device", device_name="edge", config_commands=typed.split("; "))
            assert answer.get("error_code") == "COMMAND_DENIED" and KEY in str(answer), (how, typed, answer)
        for typed in allowed:
            answer = server.call("plan_change", device_names=["edge"], config_commands=typed.split("; "))
            if "plan_id" not in answer or "management path" in str(answer):
                wrong.append((how, typed, answer))
        assert lab.configs() == before
        return server

    server = judge("connected", ANYWHERE + overrides(ON_LINK), HARMLESS + BY_BGP + BY_OSPF + UPLINK)
    for router, port in [("core", "noc"), ("edge", "lan")]:
        server.ok("pyats_configure_device", device_name=router, config_commands=[f"interface {port}", "shutdown"])
        server.ok("pyats_rollback_config", device_name=router)

    lab.run(incidents.WIRES, f"ip address add {BEYOND}/24 dev cable2; ip route add {EDGE} via 198.51.100.1")
    beyond = ANYWHERE + overrides(BEYOND) + UPLINK + ["router ospf; no redistribute connected", "no router ospf"]
    static = "ip route 198.51.100.0/24 10.0.0.2"
    lab.configure("edge", static)
    standby = "ip route 198.51.100.0/24 10.7.0.2 250"
    judge("static", [*beyond, f"no {static}", "ip route 198.51.100.0/24 10.7.0.2"], [*HARMLESS, standby, *BY_BGP[:3]])
    lab.configure("edge", f"no {static}")

    lab.configure("core", "router ospf", "redistribute connected")
    judge("ospf", beyond + BY_OSPF, [*HARMLESS, standby, *BY_BGP[:3], "interface eth1; ip ospf cost 50"])

    lab.configure("core", "router bgp 65002", "address-family ipv4 unicast", "network 198.51.100.0/24")
    judge("bgp", beyond + BY_BGP, [*HARMLESS, standby])
    assert not wrong
