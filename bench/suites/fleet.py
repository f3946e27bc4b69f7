"""A fleet.

One `show version` on every simulated device. netsluice parses it; async scrapli, on its libssh2 transport and 100
devices at a time, does not. netmiko-mcp has its default of 10 workers. Cold includes the logins. The simulator shares
the machine.
"""

from collections.abc import Callable, Iterator
from typing import Any

from bench.measure import MIB, Row, cpu_seconds, memory, seconds
from bench.rig import Rig, logins, peer_text


def fan_out(rig: Rig, lab: Any, count: int) -> tuple[int, Callable[[], None]]:
    agent = rig.agent("--testbed", lab.testbed)
    names = [f"r{number}" for number in range(1, count + 1)]

    def read() -> None:
        report = agent.ok("pyats_run_show_command_multi", device_names=names, command="show version")
        if report["summary"]["failed"]:
            raise RuntimeError(report["summary"])

    return agent.process.pid, read


def rows(rig: Rig) -> Iterator[Row]:
    lab = rig.simulator("--devices", 1000)
    ports, password = logins(lab)
    scrapli = rig.peer(
        "scrapli", "scrapli_read.py", {"ports": ports, "password": password, "rounds": 2, "transport": "libssh2"}
    )
    pid, read = fan_out(rig, lab, 1000)
    yield Row("1,000 devices, cold, CPU", "s", cpu_seconds(pid, read), "scrapli", scrapli["cold"]["cpu"], 2)
    yield Row("1,000 devices, warm, CPU", "s", cpu_seconds(pid, read, 2), "scrapli", scrapli["warm"]["cpu"], 2)
    yield Row("1,000 devices, warm, wall", "s", seconds(read), "scrapli", scrapli["warm"]["wall"], 2)
    yield Row("Memory with 1,000 open sessions", "MiB", memory(pid), goal=200e6 / MIB)

    netmiko = rig.netmiko_mcp(ports[:100], password)
    theirs = seconds(
        lambda: peer_text(netmiko, "send_show_command_to_group", device_or_group="all", command="show version")
    )
    yield Row("100 devices, cold, wall", "s", seconds(fan_out(rig, lab, 100)[1]), "netmiko-mcp", theirs, 10)

    large = rig.simulator("--devices", 10_000)
    yield Row(
        "`check` on a testbed of 10,000 devices",
        "s",
        seconds(lambda: rig.netsluice("check", "--testbed", large.testbed), 3),
        goal=1,
    )
