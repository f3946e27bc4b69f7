"""Parsing.

CPU time for one parse, warm. For netsluice it is the whole `parse --batch` process: JSON in and out, and the sandbox.
For Python it is the parse call alone, at its best and with garbage collection off. A median is over every fourth public
case that both sides answer. The large outputs are generated, with a seed that was not used in development.
"""

import gzip
import json
import statistics
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from harness import SHARED, JsonLines

from bench.measure import Row, cpu_seconds, run, seconds
from bench.rig import VENVS, Rig, peer_program

CORPUS = SHARED / "corpus/parsers"
SEED = 2027
Case = dict[str, str]


def load(path: Path) -> list[Case]:
    cases = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    return [{key: case[key] for key in ("os", "command", "output")} for case in cases]


def repeat(process: Any, case: Case, times: int) -> None:
    lines = (json.dumps(case).encode() + b"\n") * times
    writer = threading.Thread(target=lambda: (process.process.stdin.write(lines), process.process.stdin.flush()))
    writer.start()
    for _ in range(times):
        process.receive()
    writer.join()


def compare(rig: Rig, engine: str, way: str, cases: list[Case], times: int) -> tuple[float, float]:
    """The median costs, ours and theirs."""
    process = rig.started(JsonLines(["parse", "--batch", "--engine", engine], rig.folder, rig.env))
    answered, ours = [], []
    for case in cases:
        process.send(case)
        if process.receive()["parsed"] is not None:
            answered.append(case)
            ours.append(cpu_seconds(process.process.pid, partial(repeat, process, case, times)) / times)
    theirs = rig.peer("pyats", "python_parsers.py", {"way": way, "cases": answered, "times": min(times, 5)})
    return statistics.median(ours), statistics.median(theirs)


def row(what: str, peer: str, costs: tuple[float, float], goal: float) -> Row:
    return Row(what, "s", costs[0], peer, costs[1], goal)


def rows(rig: Rig) -> Iterator[Row]:
    core = load(CORPUS / "genie-core.jsonl.gz")[::4]
    yield row("Built-in, median case", "Genie `device.parse`", compare(rig, "builtin", "device_parse", core, 40), 20)

    generated = VENVS / f"large-{SEED}.jsonl.gz"
    if not generated.exists():
        run([peer_program("pyats", "python"), CORPUS / "make_large.py", generated, "--seed", SEED], rig.env)
    large = load(generated)
    for case in large:
        what = f"Built-in, `{case['command']}`, {len(case['output']) / 1e6:.1f} MB"
        yield row(what, "Genie `cli()`", compare(rig, "builtin", "bare_cli", [case], 2), 10)

    templates = load(CORPUS / "textfsm.jsonl.gz")[::4]
    yield row("TextFSM, median case", "`parse_output`", compare(rig, "textfsm", "parse_output", templates, 40), 10)
    interfaces = next(case["output"] for case in large if case["command"] == "show interfaces")
    megabyte = {"os": "cisco_ios", "command": "show interfaces", "output": interfaces[: interfaces.index("\n", 10**6)]}
    yield row("TextFSM, 1 MB", "precompiled textfsm", compare(rig, "textfsm", "precompiled", [megabyte], 5), 4)

    tail = load(CORPUS / "genie-tail.jsonl.gz")[::4]
    yield row(
        "Genie in the sandbox, median case", "Genie `device.parse`", compare(rig, "genie", "device_parse", tail, 5), 1
    )
    version = next(case for case in core if case["command"] == "show version")
    first = seconds(lambda: rig.netsluice("parse", "--batch", "--engine", "genie", stdin=json.dumps(version)), 5)
    native = seconds(
        lambda: rig.peer("pyats", "python_parsers.py", {"way": "device_parse", "cases": [version], "times": 1}), 3
    )
    yield row("Genie's first parse, whole process, wall", "Genie", (first, native), 10)
