"""Seconds for scrapli to read each port's configuration and VLANs into a file, and for git to commit the files."""

import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path

from scrapli import AuthOptions, Cli, SessionOptions, TransportSsh2Options

REQUEST = json.load(sys.stdin)
FOLDER = Path(REQUEST["folder"])
AT_ONCE = 100


async def read(port: int, room: asyncio.Semaphore) -> str:
    cli = Cli(
        "127.0.0.1",
        port=port,
        definition_file_or_name="cisco_iosxe",
        auth_options=AuthOptions("admin", REQUEST["password"]),
        session_options=SessionOptions(operation_timeout_s=300),
        transport_options=TransportSsh2Options(),
    )
    async with room, cli:
        outputs = [(await cli.send_input_async(line)).result for line in ("show running-config", "show vlan brief")]
    if "hostname" not in outputs[0]:
        raise RuntimeError(outputs[0])
    return "\n".join(outputs)


async def read_all() -> list[str]:
    room = asyncio.Semaphore(AT_ONCE)
    return await asyncio.gather(*(read(port, room) for port in REQUEST["ports"]))


started = time.perf_counter()
FOLDER.mkdir()
for port, text in zip(REQUEST["ports"], asyncio.run(read_all()), strict=True):
    (FOLDER / f"{port}.cfg").write_text(text)
for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Back up"]):
    subprocess.run(["git", "-c", "user.name=peer", "-c", "user.email=peer@localhost", *command], cwd=FOLDER, check=True)
print(json.dumps(time.perf_counter() - started))
