"""Starts netsluice, its peers and the devices that they share."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import BINARY, ROOT, SHARED, Agent, HttpServer, Simulator, environment, real_lab, ssh_device, write_testbed

from bench.measure import run

VENVS: Path = ROOT / "target/bench"
# Each in an environment of its own, since their pins conflict.
PEERS = {
    "ansible": ["ansible-core==2.19.15"],
    "hier_config": ["hier-config==3.7.1"],
    "netmiko": ["netmiko-mcp==0.2.0", "mcp<2"],
    "nornir": ["nornir==3.6.0"],
    "pyats": ["pyats[library]==26.9", "ntc-templates==9.3.0", "textfsm==2.1.2", "tokenizers<1"],
    "scrapli": ["scrapli==2026.10.14"],
    "splice": ["splice-gnmi==0.1.1", "mcp<2"],
    "suzieq": ["suzieq==0.25.0"],
}
UNLIMITED = ("--max-rpcs-per-minute", 0)


def peer_program(peer: str, name: str) -> Path:
    folder = VENVS / peer
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *PEERS[peer]], check=True)
        (folder / "installed").touch()
    return folder / "bin" / name


class Rig(ExitStack):
    """Everything started through it ends with it."""

    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bench")))
        self.folder.chmod(0o755)
        self.numbers = itertools.count()
        places = {"NETSLUICE_STATE_DIR": str(self.folder / "state"), "NETSLUICE_CACHE_DIR": str(VENVS / "cache")}
        self.env: dict[str, str] = environment(HOME=str(self.folder), **places)

    def started(self, process: Any) -> Any:
        self.callback(process.stop)
        return process

    def file(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def netsluice(self, *arguments: object, stdin: str = "") -> str:
        return run([BINARY, *arguments], self.env, stdin, self.folder)

    def call(self, flags: Sequence[object], tool: str, /, **arguments: object) -> Any:
        return json.loads(self.netsluice("call", *UNLIMITED, *flags, tool, json.dumps(arguments)))

    def agent(self, *arguments: object) -> Any:
        return self.started(Agent([*UNLIMITED, *arguments], self.folder, self.env))

    def serve(self, *arguments: object) -> Any:
        return self.started(HttpServer([*UNLIMITED, *arguments], self.folder, self.env))

    def simulator(self, *arguments: object) -> Any:
        return self.started(Simulator(arguments, self.folder / f"lab-{next(self.numbers)}", self.env))

    def real_lab(self, script: str, *arguments: str) -> Any:
        mock = str(peer_program("pyats", "mock_device_cli"))
        return self.enter_context(real_lab(SHARED / "labs" / script, *arguments, MOCK_DEVICE_CLI=mock))

    def testbed(self, os_name: str, port: int, username: str, password: str) -> Any:
        """A testbed of one device, r1."""
        device = ssh_device(os_name, port, username, password)
        device["credentials"]["enable"] = {"password": "cisco"}
        return write_testbed(self.folder / f"testbed-{next(self.numbers)}.yaml", r1=device)

    def peer(self, peer: str, script: str, request: object) -> Any:
        """Runs a script of bench/peers, which reads one JSON value and prints another."""
        command = [peer_program(peer, "python"), Path(__file__).with_name("peers") / script]
        return json.loads(run(command, self.env, json.dumps(request), self.folder).splitlines()[-1])

    def splice(self, *arguments: object) -> Any:
        return self.started(Agent(arguments, self.folder, self.env, program=[peer_program("splice", "splice"), "mcp"]))

    def netmiko_mcp(self, ports: Sequence[int], password: str) -> Any:
        """With its defaults, and devices named r1, r2 and so on."""
        login = {"device_type": "cisco_xe", "host": "127.0.0.1", "username": "admin", "password": password}
        devices = {f"r{number}": {**login, "port": port, "secret": "cisco"} for number, port in enumerate(ports, 1)}
        self.file("commands.yml", json.dumps({"allowed_commands": ["show version"]}))
        self.file(
            ".netmiko-mcp.yml", json.dumps({"inventory_file": str(self.file(".netmiko.yml", json.dumps(devices)))})
        )
        return self.started(Agent([], self.folder, self.env, program=[peer_program("netmiko", "netmiko-mcp")]))

    def peer_env(self, peer: str) -> dict[str, str]:
        return {**self.env, "PATH": f"{peer_program(peer, 'python').parent}{os.pathsep}{self.env['PATH']}"}


def peer_text(server: Any, tool: str, **arguments: object) -> str:
    """The text of a peer's tool call, which must not have failed."""
    result = server.request("tools/call", name=tool, arguments=arguments)
    text: str = result["content"][0]["text"]
    if result.get("isError") or '"error_code"' in text:
        raise RuntimeError(text)
    return text


def logins(lab: Any) -> tuple[list[int], str]:
    """A simulated lab's SSH ports, and its password."""
    devices = [device for device in lab.devices().values() if "cli" in device["connections"]]
    return [device["connections"]["cli"]["port"] for device in devices], devices[0]["credentials"]["default"][
        "password"
    ]
