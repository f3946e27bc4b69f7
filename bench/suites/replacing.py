"""Replacing a configuration of 50,000 lines.

The two configurations are made up, and one line in a hundred differs, in interfaces, lists, routes and one long BGP
section. netsluice's time is a whole `plan_change` by a caller with no right to write: it takes the intended text over
MCP, reads the running one from the simulator over SSH, and returns the lines and a redacted diff. hier_config's is
that of parsing both texts, which it has in memory, and listing the remediation.
"""

import random
from collections.abc import Iterator
from functools import partial
from typing import Any

from bench.measure import Row, memory, seconds
from bench.rig import Rig

LINES = 50_000


def configuration(size: int, changed: float) -> str:
    """Ports, access lists, prefix lists, routes and neighbours, of 20 lines in all for each port."""
    rng, ports = random.Random(1), size // 20

    def value(usual: int) -> int:
        return usual + (rng.random() < changed * 20 / 7)

    interfaces, filters, prefixes, routes, neighbours, families = ([] for _ in range(6))
    for port in range(ports):
        net = f"{port // 250}.{port % 250}"
        interfaces += [
            f"interface GigabitEthernet1/0/1.{port + 1}",
            f" description customer {value(2 * port)}",
            f" encapsulation dot1Q {port + 1}",
            f" ip address 10.{net}.1 255.255.255.0",
            f" ip access-group IN-{port} in",
            f" bandwidth {value(1000)}",
        ]
        filters.append(f"ip access-list extended IN-{port}")
        filters += [f" {10 * n} permit tcp 10.{net}.0 0.0.0.255 any eq {8000 + n}" for n in range(1, 6)]
        filters.append(f" {10 * value(6)} deny ip any any")
        prefixes += [f"ip prefix-list OURS-{port} seq {5 * n} permit 1{n}.{net}.0/24 le {value(25)}" for n in (1, 2)]
        routes.append(f"ip route 20.{net}.0 255.255.255.0 10.{net}.{value(2)}")
        neighbours.append(f" neighbor 10.{net}.2 remote-as {64512 + port % 1000}")
        neighbours.append(f" neighbor 10.{net}.2 timers 10 {value(30)}")
        families += [f"  neighbor 10.{net}.2 activate", f"  neighbor 10.{net}.2 prefix-list OURS-{port} in"]
    bgp = ["router bgp 65000", *neighbours, " address-family ipv4", *families]
    return "\n".join(["hostname r1", *interfaces, *bgp, *routes, *filters, *prefixes, "end", ""])


def rows(rig: Rig) -> Iterator[Row]:
    lab = rig.simulator("--devices", 1, "--platform", "ios")
    for size in (LINES, 2 * LINES):
        running, intended = configuration(size, 0), configuration(size, 0.01)
        lab.control(op="replay", device="r1", outputs={"show running-config": running})
        agent = rig.agent("--testbed", lab.testbed)
        plan(agent, intended)
        ours = seconds(partial(plan, agent, intended), times=5)
        theirs = rig.peer("hier_config", "hier_config_remediation.py", {"running": running, "intended": intended})
        yield Row(f"{size:,} lines", "s", ours, "hier_config", theirs, goal=10 if size == LINES else None)
        yield Row(f"{size:,} lines: server, peak memory", "MiB", memory(agent.process.pid, "VmHWM"))
        agent.stop()


def plan(agent: Any, intended: str) -> None:
    report = agent.ok("plan_change", device_names=["r1"], replace={"section": "", "lines": [intended]})
    # A long report is stored, and only its start is returned.
    if "ip access-list extended IN-" not in str(report):
        raise RuntimeError(f"no difference was found: {str(report)[:500]}")
