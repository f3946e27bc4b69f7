"""`show version` on each port with scrapli: once cold, then `rounds` times warm."""

import asyncio
import json
import os
import resource
import sys
import time
from collections.abc import Awaitable, Callable

from scrapli import AuthOptions, Cli, LookupKeyValue, SessionOptions, TransportSsh2Options

REQUEST = json.load(sys.stdin)
AT_ONCE = 100


def device(port: int) -> Cli:
    return Cli(
        "127.0.0.1",
        port=port,
        definition_file_or_name="cisco_iosxe",
        auth_options=AuthOptions("admin", REQUEST["password"], lookups=[LookupKeyValue("enable", "cisco")]),
        session_options=SessionOptions(operation_timeout_s=300),
        transport_options=TransportSsh2Options() if REQUEST["transport"] == "libssh2" else None,
    )


def cpu_time() -> float:
    """Of this process, and of the ssh programs that the default transport starts."""
    children = [
        int(line.split()[0]) for line in os.popen(f"ps -o pid,comm --ppid {os.getpid()}") if line.endswith(" ssh\n")
    ]
    return time.process_time() + sum(time.clock_gettime((~pid << 3) | 2) for pid in children)


async def main() -> None:
    devices = [device(port) for port in REQUEST["ports"]]
    room = asyncio.Semaphore(AT_ONCE)

    async def read(cli: Cli) -> None:
        result = await cli.send_input_async("show version") if len(devices) > 1 else cli.send_input("show version")
        if "Version" not in result.result:
            raise RuntimeError(result.result)

    async def open_and_read(cli: Cli) -> None:
        await cli.open_async() if len(devices) > 1 else cli.open()
        await read(cli)

    async def timed(work: Callable[[Cli], Awaitable[None]], rounds: int) -> dict[str, float]:
        async def bounded(cli: Cli) -> None:
            async with room:
                await work(cli)

        cpu, wall = cpu_time(), time.perf_counter()
        for _ in range(rounds):
            await asyncio.gather(*map(bounded, devices)) if len(devices) > 1 else await work(devices[0])
        return {"wall": (time.perf_counter() - wall) / rounds, "cpu": (cpu_time() - cpu) / rounds}

    cold = await timed(open_and_read, 1)
    print(json.dumps({"cold": cold, "warm": await timed(read, REQUEST["rounds"]) if REQUEST["rounds"] else None}))


resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
asyncio.run(main())
