"""Parsing.

CPU time for one parse. Each side parses a case once, and then five more times, one at a time; the least of those five
counts. For netsluice it is the whole `parse --batch` process: the pipes, JSON in and out, and the sandbox. For Python
it is the parse call alone, with garbage collection off. A median is over every fourth public case that both sides
answer. The large outputs are generated, with a seed that was not used in development.
"""

import gzip
import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from harness import SHARED, JsonLines

from bench.measure import Row, cpu_seconds, run, seconds
from bench.rig import VENVS, Rig, peer_program

CORPUS = SHARED / "corpus/parsers"
SEED = 2028
TIMES = 5
Case = dict[str, str]


def load(path: Path) -> list[Case]:
    cases = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    return [{key: case[key] for key in ("os", "command", "output")} for case in cases]


def compare(rig: Rig, engine: str, way: str, cases: list[Case]) -> tuple[float, float]:
    """The median costs, ours and theirs."""
    process = rig.started(JsonLines(["parse", "--batch", "--engine", engine], rig.folder, rig.env))

    def is_parsed() -> bool:
        process.send(case)
        return process.receive()["parsed"] is not None

    answered, ours = [], []
    for case in cases:
        if is_parsed():
            answered.append(case)
            ours.append(min(cpu_seconds(process.process.pid, is_parsed) for _ in range(TIMES)))
    theirs = rig.peer("pyats", "python_parsers.py", {"way": way, "cases": answered, "times": TIMES})
    return statistics.median(ours), statistics.median(theirs)


def row(what: str, peer: str, costs: tuple[float, float], goal: float) -> Row:
    return Row(what, "s", costs[0], peer, costs[1], goal)


def rows(rig: Rig) -> Iterator[Row]:
    core = load(CORPUS / "genie-core.jsonl.gz")[::4]
    yield row("Built-in, median case", "Genie `device.parse`", compare(rig, "builtin", "device_parse", core), 20)

    generated = VENVS / f"large-{SEED}.jsonl.gz"
    if not generated.exists():
        run([peer_program("pyats", "python"), CORPUS / "make_large.py", generated, "--seed", SEED], rig.env)
    large = load(generated)
    for case in large:
        what = f"Built-in, `{case['command']}`, {len(case['output']) / 1e6:.1f} MB"
        yield row(what, "Genie `cli()`", compare(rig, "builtin", "bare_cli", [case]), 10)

    templates = load(CORPUS / "textfsm.jsonl.gz")[::4]
    yield row("TextFSM, median case", "`parse_output`", compare(rig, "textfsm", "parse_output", templates), 10)
    interfaces = next(case["output"] for case in large if case["command"] == "show interfaces")
    megabyte = {"os": "cisco_ios", "command": "show interfaces", "output": interfaces[: interfaces.index("\n", 10**6)]}
    yield row("TextFSM, 1 MB", "precompiled textfsm", compare(rig, "textfsm", "precompiled", [megabyte]), 4)

    tail = load(CORPUS / "genie-tail.jsonl.gz")[::4]
    yield row(
        "Genie in the sandbox, median case", "Genie `device.parse`", compare(rig, "genie", "device_parse", tail), 1
    )
    version = next(case for case in core if case["command"] == "show version")
    first = seconds(lambda: rig.netsluice("parse", "--batch", "--engine", "genie", stdin=json.dumps(version)), 5)
    native = seconds(
        lambda: rig.peer("pyats", "python_parsers.py", {"way": "device_parse", "cases": [version], "times": 1}), 3
    )
    yield row("Genie's first parse, whole process, wall", "Genie", (first, native), 10)
