"""trace_path against real packets, with faults that the incident benchmark does not have."""

import pytest

H2 = "172.16.6.10"


def nft(node, body, family="inet"):
    return node, f"nft 'table {family} t {{ {body} }}'", f"nft delete table {family} t"


def chain(hook, rules, policy="accept", kind="filter"):
    return f"chain c {{ type {kind} hook {hook} priority 0; policy {policy}; {rules}; }};"


def added(node, command):
    return node, command, command.replace(" add ", " del ").replace(" replace ", " del ")


def sysctl(node, name, value):
    return node, f"sysctl -w net.ipv4.{name}={value}", f"sysctl -w net.ipv4.{name}={1 - value}"


KNOWN = "ct state vmap { established : accept, invalid : drop }"
WEB = "set s { type ipv4_addr; flags interval; elements = { 10.1.0.0/16 }; };"
WEB += "chain web { ip saddr != @s return; tcp dport { 80, 440-450 } accept; };"
NO_ARP = nft("r6", chain("input", "drop"), "arp")
# The node, the fault and its cure, the port of the flow, and the first finding.
FAULTS = [
    (*nft("r6", WEB + chain("forward", f"{KNOWN}; jump web", "drop")), 443, None),
    (*nft("r6", WEB + chain("forward", f"{KNOWN}; jump web", "drop")), 22, "packet_filter"),
    (*nft("r6", WEB + chain("forward", "jump web", "drop")), 443, "packet_filter"),
    (*nft("r5", chain("forward", "tcp flags & (syn|ack) == syn iifname eth6 drop")), 443, None),
    (*nft("r5", chain("prerouting", f"ip daddr {H2} tcp flags syn tcp dport > 100 drop")), 443, "packet_filter"),
    (*nft("r5", chain("forward", "drop"), "ip6"), 0, None),
    (*nft("h2", chain("output", "icmp type echo-reply drop")), 0, "packet_filter"),
    (*nft("r6", chain("ingress device lan", "ip protocol icmp drop"), "netdev"), 0, "packet_filter"),
    (*nft("r5", chain("prerouting", f"ip daddr {H2} dnat to 172.16.6.99", kind="nat"), "ip"), 0, "nat"),
    (*added("r4", f"ip rule add to {H2} prohibit"), 0, "packet_filter"),
    (*added("r4", "ip rule add from 198.18.0.0/15 blackhole"), 0, None),
    (*added("r6", f"ip neigh replace {H2} lladdr 02:00:00:00:00:99 dev lan"), 0, "wrong_mac"),
    (*added("r1", f"ip address add {H2}/32 dev lo"), 0, "duplicate_address"),
    (*added("h2", "ip route add unreachable 10.1.0.0/16"), 0, "null_route"),
    (*sysctl("r5", "conf.eth4.forwarding", 0), 0, "forwarding_off"),
    ("r6", NO_ARP[1] + "; ip neigh flush dev lan", NO_ARP[2], 0, "packet_filter"),
]  # fmt: skip


@pytest.mark.thorough
def test_verdicts_agree_with_real_packets(incidents):
    wrong = []
    with incidents.Lab(incidents.NETWORK) as lab:
        subject = incidents.Netsluice(lab)
        try:
            for node, fault, cure, port, kind in FAULTS:
                lab.run(node, fault)
                works = lab.works(incidents.Flow("h1", H2, port))
                answer = subject.mcp("trace_path", source="h1", destination=H2, **({"port": port} if port else {}))
                lab.run(node, cure)
                is_delivered = answer["verdict"] == answer["reverse"]["verdict"] == "delivered"
                named = [(it["kind"], it["devices"][0]) for it in answer["findings"][:1]]
                if named != [(kind, node)] * bool(kind) or is_delivered != (works and not kind):
                    wrong.append((fault, works, answer["verdict"], answer["findings"]))
        finally:
            subject.close()
    assert not wrong
