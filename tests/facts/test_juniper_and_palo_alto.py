"""The facts of Junos and PAN-OS: on the simulator, on public output, and on forms that neither has."""

import gzip
import json
import re

import pytest
from recorded_devices import Recording
from recorded_networks import rows_of, serve_recordings

TABLES = [
    "devices",
    "interfaces",
    "addresses",
    "lldp",
    "routes",
    "arp",
    "macs",
    "vlans",
    "bgp",
    "bgp_families",
    "ospf",
    "isis",
    "settings",
    "config",
]


def select(client, sql):
    answer = client.ok("query_network", sql=sql, max_age_sec=0)
    assert answer["unread"] == []
    return [tuple(row) for row in answer["rows"]]


@pytest.fixture
def recorded(agent, tmp_path, cleanup):
    def serve(**recordings):
        return agent("--max-rpcs-per-minute", 0, testbed=serve_recordings(recordings, tmp_path, cleanup))

    return serve


def test_simulated_devices_fill_every_table(agent, simulator):
    lab = simulator("--devices", 3, "--platform", "junos,junos,panos")
    client = agent("--max-rpcs-per-minute", 0, testbed=lab.testbed)
    counts = select(client, "SELECT " + ", ".join(f"(SELECT count(*) FROM {table})" for table in TABLES))[0]
    empty = [table for table, count in zip(TABLES, counts, strict=True) if not count]
    assert empty == ["macs", "vlans", "isis"]
    assert select(client, "SELECT device, peer, state, authenticated FROM bgp ORDER BY device, peer_address") == [
        ("r1", "r2", "established", 1),
        ("r2", "r1", "established", 1),
        ("r2", "r3", "active", 1),
    ]
    owners = "SELECT arp.device, own.device FROM arp JOIN addresses own USING (address)"
    owners += " JOIN interfaces i ON (i.device, i.name, i.mac) = (own.device, own.interface, arp.mac) ORDER BY 1, 2"
    assert select(client, owners) == [("r1", "r2"), ("r2", "r1"), ("r2", "r3"), ("r3", "r2")]
    assert select(client, "SELECT interface, state, authentication FROM ospf WHERE device = 'r2' ORDER BY 1") == [
        ("ge-0/0/0.0", None, "digest"),
        ("ge-0/0/1.0", "full", "digest"),
        ("lo0.0", None, "none"),
    ]


def test_junos_text_tells_the_same_as_its_json(agent, simulator):
    lab = simulator("--devices", 3, "--platform", "junos,junos,panos")
    client = agent("--max-rpcs-per-minute", 0, testbed=lab.testbed)

    # The clock moves on, and the simulator tells the others in only one form.
    ignored = dict.fromkeys(("uptime_sec", "key_id", "output_errors", "expires_sec"))

    def facts():
        tables = {}
        for table in ("devices", "interfaces", "addresses", "lldp", "routes", "arp", "bgp", "bgp_families", "ospf"):
            select(client, f"SELECT count(*) FROM {table}")
            tables[table] = [row | ignored for row in rows_of(client, table)["r2"]]
        return tables

    from_json = facts()
    sent = "\n".join(row[0] or "" for row in select(client, "SELECT commands FROM coverage WHERE device = 'r2'"))
    refusals = {line: "syntax error, expecting <command>." for line in sent.splitlines() if "json" in line}
    assert len(refusals) > 8
    lab.control(op="replay", device="r2", outputs=refusals)
    for table, rows in facts().items():
        for row, wanted in zip(rows, from_json[table], strict=True):
            assert row == wanted


def test_a_commit_that_changes_nothing_is_no_drift(agent, simulator):
    lab = simulator("--devices", 2, "--platform", "junos,panos")
    client = agent(testbed=lab.testbed)
    before = select(client, "SELECT * FROM config")
    lab.control(op="configure", device="r1", lines=["set system host-name r1"])
    lab.control(op="configure", device="r2", lines=["set deviceconfig system hostname r2"])
    assert select(client, "SELECT * FROM config") == before
    assert ("r1", "system > ntp", "server 192.0.2.123") in before
    assert not [row for row in before if re.search("Planted|^}|Last commit", row[2])]


ROUTES = """
inet.0: 7 destinations, 9 routes (7 active, 0 holddown, 0 hidden)
@ = Routing Use Only, # = Forwarding Use Only
+ = Active Route, - = Last Active, * = Both

0.0.0.0/0          *[Static/5] 1w0d 01:00:00
                       to table blue.inet.0
10.0.0.0/8         *[Aggregate/130] 01:00:00
                       Reject
10.1.0.0/16        @[BGP/170] 01:00:00, MED 7, localpref 100
                      AS path: 65001 I, validation-state: unverified
                    >  to 192.0.2.1 via ge-0/0/0.0
                    [BGP/170] 01:00:00, localpref 100
                      AS path: 65002 I, validation-state: unverified
                    >  to 192.0.2.9 via ge-0/0/2.0
                   #[Multipath/255] 01:00:00, metric2 0
                    >  to 192.0.2.1 via ge-0/0/0.0
                       to 192.0.2.5 via ge-0/0/1.0

inet.3: 1 destinations, 1 routes (1 active, 0 holddown, 0 hidden)
10.255.0.2/32      *[LDP/9] 01:00:00, metric 1
                    >  to 192.0.2.1 via ge-0/0/0.0, Push 299776

blue.inet6.0: 1 destinations, 1 routes (1 active, 0 holddown, 0 hidden)
2001:db8:aaaa:bbbb::/64
                   *[BGP/170] 01:00:00, localpref 100, from 10.255.0.2
                      AS path: I, validation-state: unverified
                    >  to 192.0.2.1 via ge-0/0/0.0, Push 16, Push 299776(top)
"""


def test_junos_routes_in_use(recorded):
    client = recorded(a=Recording("junos", {"show route": ROUTES}))
    assert select(client, "SELECT vrf, prefix, protocol, next_hop, metric, action, next_vrf, overlay FROM routes") == [
        ("default", "0.0.0.0/0", "static", None, None, "forward", "blue", None),
        ("default", "10.0.0.0/8", "aggregate", None, None, "reject", None, None),
        ("default", "10.1.0.0/16", "bgp", "192.0.2.1", 7, "forward", None, None),
        ("default", "10.1.0.0/16", "bgp", "192.0.2.5", 7, "forward", None, None),
        ("blue", "2001:db8:aaaa:bbbb::/64", "bgp", "192.0.2.1", None, "forward", None, "mpls"),
    ]


def test_junos_json_may_repeat_a_key_or_say_that_a_protocol_is_off(recorded):
    def route(prefix):
        entry = {name: [{"data": it}] for name, it in {"active-tag": "*", "protocol-name": "Static"}.items()}
        return json.dumps(
            [{"rt-destination": [{"data": prefix}], "rt-entry": [entry | {"nh-type": [{"data": "Discard"}]}]}]
        )

    table = f'"table-name": [{{"data": "inet.0"}}], "rt": {route("10.1.0.0/16")}, "rt": {route("10.2.0.0/16")}'
    outputs = {
        "show route | display json": f'{{"route-information": [{{"route-table": [{{{table}}}]}}]}}',
        "show bgp neighbor | display json": json.dumps({"output": [{"data": "BGP is not running"}]}, indent=4),
    }
    client = recorded(a=Recording("junos", outputs))
    assert select(client, "SELECT prefix, action FROM routes") == [("10.1.0.0/16", "drop"), ("10.2.0.0/16", "drop")]
    sql = "SELECT absent, (SELECT count(*) FROM bgp_families) FROM coverage WHERE table_name = 'bgp_families'"
    assert select(client, sql) == [("BGP is not running", 0)]


def test_a_junos_configuration_that_is_partly_hidden_is_unread(recorded):
    text = "system {\n    host-name a;\n}\nfirewall { /* ACCESS-DENIED */ };"
    answer = recorded(a=Recording("junos", {"show configuration": text})).ok(
        "query_network", sql="SELECT line FROM config"
    )
    assert ["host-name a"] in answer["rows"]
    assert "may not view" in answer["unread"][0]["message"]


IGP = {
    "show route instance detail": "master:\n  Router ID: 10.255.0.1\n  Type: forwarding  State: Active\n  Tables:\n"
    "    iso.0                  : 1 routes (1 active, 0 holddown, 0 hidden)",
    "show isis adjacency": "Interface  System  L State  Hold (secs) SNPA\nge-0/0/0.0  b  2  Initializing  22",
    "show isis interface instance master": """IS-IS interface database:
Interface             L CirID Level 1 DR        Level 2 DR        L1/L2 Metric
ge-0/0/0.0            2   0x1 Disabled          Point to Point         10/10
ge-0/0/1.0            3   0x2 a.00              a.00                   10/10
lo0.0                 0   0x1 Disabled          Passive                 0/0""",
    "show isis overview instance master": "Instance: master\n  Sysid: 0000.0000.0001\n  Areaid: 49.0001\n"
    "  Level 1\n    Wide metrics are enabled, Narrow metrics are enabled\n  Level 2\n    Wide metrics are enabled",
    "show ospf neighbor instance all": "OSPF instance is not running",
    "show ospf interface detail": "OSPF instance is not running",
    "show ospf3 neighbor instance all": "Instance: master\n\nRealm: ipv6-unicast\nID  Interface  State  Pri  Dead\n"
    "10.255.0.2  ge-0/0/0.0  2Way  128  32\n  Neighbor-address fe80::2",
    "show ospf3 interface detail instance master": """Interface  State  Area  DR ID  BDR ID  Nbrs
ge-0/0/0.0          DRother 0.0.0.8         0.0.0.0         0.0.0.0            1
  Address fe80::1, Prefix-length 64
  OSPF3-Intf-index 2, Type LAN, MTU 1500, Cost 5
  Hello 10, Dead 40, ReXmit 5, Stub NSSA""",
    "show arp no-resolve": "",
    "show ipv6 neighbors": """IPv6 Address                 Linklayer Address  State       Exp Rtr Secure Interface
2001:db8:aaaa:2:20c:29ff:fe4f:26c5
                             00:00:5e:00:53:01  stale       1110 no no      irb.200
2001:db8::1                  none               unreachable 3    no no      ge-0/0/0.0
Total entries: 2""",
}


def test_junos_isis_ospf3_and_ipv6_neighbors(recorded):
    client = recorded(a=Recording("junos", IGP))
    assert select(client, "SELECT interface, level, state, network_type, passive, area, metric_style FROM isis") == [
        ("ge-0/0/0.0", 2, "init", "point-to-point", 0, "49.0001", "wide"),
        ("ge-0/0/1.0", 3, None, "broadcast", 0, "49.0001", None),
        ("lo0.0", 2, None, "loopback", 1, "49.0001", "wide"),
    ]
    assert select(client, "SELECT version, state, neighbor_address, area, area_type, cost, router_id FROM ospf") == [
        (3, "2-way", "fe80::2", "0.0.0.8", "nssa", 5, "10.255.0.1")
    ]
    assert select(client, "SELECT interface, mac, state FROM arp ORDER BY 1") == [
        ("ge-0/0/0.0", None, "failed"),
        ("irb.200", "00:00:5e:00:53:01", "dynamic"),
    ]


FIREWALL = {
    "show interface all": """total configured hardware interfaces: 2
name                    id    speed/duplex/state/fec        mac address
--------------------------------------------------------------------------------
ethernet1/1             16    1000/full/up/auto             00:00:5e:00:53:01
ae1                     64    [n/a]/[n/a]/up/[n/a]          00:00:5e:00:53:40

aggregation groups: 1
ae1 members:
  ethernet1/1

total configured logical interfaces: 2
name                id    vsys zone             forwarding               tag    address
------------------- ----- ---- ---------------- ------------------------ ------ ------------------
ae1                 64    1                     N/A                      0      N/A
ae1.7               256   1    dmz              vr:edge                  7      192.0.2.1/30
                                                                                2001:db8::1/64""",
    "show routing protocol ospf neighbor": "  ==========\n  virtual router:  edge\n  neighbor address:  192.0.2.2\n"
    "  status:  full\n  neighbor router ID:  10.255.0.2\n  area id:  0.0.0.0",
    "show config running": "".join(
        f"{' ' * depth}{line} {{\n"
        for depth, line in enumerate(
            ["config", "devices", "localhost.localdomain", "network", "virtual-router", "edge", "protocol", "ospf"]
        )
    )
    + "        enable yes;\n        area {\n         0.0.0.0 {\n          interface {\n           ae1.7 {\n"
    "            hello-interval 5;\n            dead-counts 3;",
}


def test_panos_subinterfaces_and_ospf(recorded):
    client = recorded(a=Recording("panos", FIREWALL))
    assert select(client, "SELECT name, up, parent, vlan, vrf FROM interfaces ORDER BY 1") == [
        ("ae1", 1, None, None, None),
        ("ae1.7", 1, "ae1", 7, "edge"),
        ("ethernet1/1", 1, "ae1", None, None),
    ]
    assert select(client, "SELECT vrf, interface, hello, dead, state FROM ospf") == [("edge", "ae1.7", 5, 15, "full")]


def found(tree, name):
    """Every value under this key, at any depth."""
    if isinstance(tree, dict | list):
        for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from (child if isinstance(child, list) else [child]) if key == name else found(child, name)


def active_hops(expected):
    hops = set()
    for table in found(expected, "route-table"):
        prefix = None
        for route in table.get("rt", []) if re.search(r"inet6?\.0$", table["table-name"]) else []:
            prefix = route.get("rt-destination", prefix)
            if route["rt-entry"].get("active-tag") == "*":
                hops |= {(prefix, hop) for hop in found(route, "to")}
    return hops


def column(*names):
    return lambda expected: {tuple(row[name] or None for name in names) for row in expected}


def leaves(parent, *names):
    return lambda expected: {tuple(it.get(name) for name in names) for it in found(expected, parent)}


def units(expected):
    return {(it["name"],) for name in ("physical-interface", "logical-interface") for it in found(expected, name)}


# The corpus's command, ours, our table and columns, and the rows that Genie or TextFSM read.
PUBLIC = [
    ("genie/junos", "show interfaces( ae0| ge-0/0/0)?( extensive)?", "show interfaces", "interfaces", ["name"], units),
    (
        "genie/junos",
        "show route( protocol (?!.*extensive).*)?",
        "show route",
        "routes",
        ["prefix", "next_hop"],
        active_hops,
    ),
    (
        "genie/junos",
        "show arp",
        "show arp",
        "arp",
        ["address", "mac"],
        leaves("arp-table-entry", "ip-address", "mac-address"),
    ),
    (
        "genie/junos",
        "show bgp summary.*",
        "show bgp summary",
        "bgp",
        ["peer_address"],
        leaves("bgp-peer", "peer-address"),
    ),
    (
        "genie/junos",
        "show ospf3 neighbor.*",
        "show ospf3 neighbor instance all",
        "ospf",
        ["neighbor_id", "neighbor_address"],
        leaves("ospf3-neighbor", "neighbor-id", "neighbor-address"),
    ),
    (
        "genie/junos",
        "show ospf neighbor.*",
        "show ospf neighbor instance all",
        "ospf",
        ["neighbor_id", "neighbor_address"],
        leaves("ospf-neighbor", "neighbor-id", "neighbor-address"),
    ),
    ("ntc/juniper_junos", "show arp no-resolve", None, "arp", ["address", "mac"], column("ip_address", "mac_address")),
    ("ntc/juniper_junos", "show ethernet-switching table", None, "macs", ["mac"], column("mac_address")),
    ("ntc/juniper_junos", "show vlans", None, "vlans", ["name", "vlan"], column("vlan_name", "tag")),
    (
        "ntc/juniper_junos",
        "show isis adjacency",
        None,
        "isis",
        ["interface", "neighbor_id"],
        column("interface", "system_id"),
    ),
    ("ntc/paloalto_panos", "show system info", None, "devices", ["hostname", "version"], column("hostname", "os")),
    ("ntc/paloalto_panos", "show mac all", None, "macs", ["mac", "interface"], column("mac_address", "interface")),
    (
        "ntc/paloalto_panos",
        "show routing protocol bgp summary",
        None,
        "bgp",
        ["peer_address", "remote_as"],
        column("bgp_neighbor", "neighbor_as"),
    ),
    (
        "ntc/paloalto_panos",
        "show lldp neighbors all",
        None,
        "lldp",
        ["interface", "chassis_id"],
        lambda rows: column("local_interface", "chassis_id")(it for it in rows if it["chassis_id"]),
    ),
    (
        "ntc/paloalto_panos",
        "show routing route",
        None,
        "routes",
        ["prefix"],
        lambda rows: {(f"{it['network']}/{it['prefix_length']}",) for it in rows if "A" in it["flags"]},
    ),
]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("folder", "pattern", "command", "table", "columns", "wanted"), PUBLIC, ids=[it[1] for it in PUBLIC]
)
def test_public_output(shared, recorded, folder, pattern, command, table, columns, wanted):
    cases = {}
    for name in ("genie-core", "genie-tail", "textfsm"):
        with gzip.open(shared / f"corpus/parsers/{name}.jsonl.gz") as lines:
            for case in map(json.loads, lines):
                if (
                    case["id"].startswith(folder)
                    and folder.endswith("/" + case["os"])
                    and re.fullmatch(pattern, case["command"])
                ):
                    cases[f"case{len(cases)}"] = case
    assert cases

    def recording(case):
        # Some cases include the command, or the prompt at which they were taken.
        output = re.sub(r"(?m)^\s*(\S+[#>] .*|\{master.*|show .*)$", "", case["output"])
        return Recording(case["os"].rpartition("_")[2], {command or pattern: output})

    rows = rows_of(recorded(**{name: recording(case) for name, case in cases.items()}), table)
    for name, case in cases.items():
        ours = {tuple(row[it] and str(row[it]) for it in columns) for row in rows[name]}
        assert {row for row in ours if None not in row} == wanted(case["expected"]), case["id"]
