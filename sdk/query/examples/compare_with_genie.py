"""Compare Dq and Diff with Genie's on generated cases. It needs `pip install pyats genie`.

cargo build -p netsluice-query --example batch
python sdk/query/examples/compare_with_genie.py target/debug/examples/batch
"""

import importlib
import json
import random
import subprocess
import sys
from collections import Counter
from typing import Any

Dq = importlib.import_module("genie.utils.dq").Dq
Diff = importlib.import_module("genie.utils.diff").Diff

CASES = 2000
KEYS = ["Gi1", "Gi2", "Gi10", "mtu", "state", "vlans", "name", "Peer", "10.0.0.1"]
SCALARS = [0, 1, 7, 1500, 2.5, True, False, None, "up", "down", "Gi1", "12", ""]
PATTERNS = ["Gi.*", "Gi1", "u.|down", r"\d+", "[a-z]+", "p.*"]
OPERATORS = ["==", "!=", "<", "<=", ">", ">="]

rng = random.Random(1)


def make_value(depth: int) -> Any:
    roll = rng.random()
    if depth == 0 or roll < 0.5:
        return rng.choice(SCALARS)
    if roll < 0.62:
        return [make_value(depth - 1) for _ in range(rng.randrange(4))]
    return make_map(depth - 1)


def make_map(depth: int) -> dict[str, Any]:
    keys = rng.sample(KEYS, rng.randint(1, 4))
    return {key: rng.choice([1500, 9000, "12"]) if key == "mtu" else make_value(depth) for key in keys}


def mutate(value: Any) -> Any:
    if isinstance(value, dict):
        kept = {key: mutate(child) for key, child in value.items() if rng.random() > 0.15}
        return kept | (make_map(1) if rng.random() < 0.2 else {})
    if isinstance(value, list):
        return [mutate(item) for item in value if rng.random() > 0.15] + [make_value(1)] * rng.randrange(2)
    return make_value(1) if rng.random() < 0.3 else value


def make_chain() -> str:
    def make_filter() -> str:
        key, value, pattern = rng.choice(KEYS), rng.choice(KEYS + SCALARS), rng.choice(PATTERNS)
        negation = rng.choice(["", "not_"])
        return rng.choice(
            [
                f"{negation}contains({value!r})",
                f"{negation}contains({pattern!r}, regex=True, ignore_case={rng.random() < 0.5})",
                f"{negation}contains_key_value({key!r}, {value!r})",
                f"{negation}contains_key_value({key!r}, {pattern!r}, value_regex=True)",
                f"contains({value!r}, level={rng.choice([-1, -2])})",
                f"value_operator('mtu', {rng.choice(OPERATORS)!r}, 1500)",
                f"sum_value_operator('mtu', {rng.choice(OPERATORS)!r}, 3000)",
            ]
        )

    key = rng.choice(KEYS)
    ends = ["reconstruct()", "count()", f"get_values({key!r})", f"get_values({key!r}, 0)", "get_values('[0]')"]
    return ".".join([*(make_filter() for _ in range(rng.randrange(3))), rng.choice(ends)])


def make_diff_case() -> dict[str, Any]:
    before = make_map(3)
    mode = rng.choice(["all", "all", "add", "remove", "modified"])
    options = {"mode": mode, "exclude": rng.sample([*KEYS, "(Gi.*)"], rng.randrange(3))}
    return {"before": before, "after": mutate(before), "options": options}


def ask_genie(case: dict[str, Any]) -> Any:
    if "chain" in case:
        return eval(f"query.{case['chain']}", {"query": Dq(case["document"])})
    mode, exclude = case["options"]["mode"], case["options"]["exclude"]
    diff = Diff(case["before"], case["after"], mode=None if mode == "all" else mode, exclude=exclude)
    diff.findDiff()
    return str(diff)


def judge(case: dict[str, Any], answer: dict[str, Any]) -> str:
    try:
        expected = ask_genie(case)
    except Exception:  # Genie raises plain `Exception`.
        return "both refuse" if "error" in answer else "only Genie refuses"
    found = answer.get("value", answer) if "chain" in case else answer["value"]["text"]
    if found == expected:
        return "same"
    print(json.dumps({"case": case, "genie": expected, "ours": found}, default=repr), file=sys.stderr)
    return "different"


def main() -> None:
    queries = [{"document": make_map(3), "chain": make_chain()} for _ in range(CASES)]
    for name, cases in [("Dq", queries), ("Diff", [make_diff_case() for _ in range(CASES)])]:
        lines = "\n".join(json.dumps(case) for case in cases)
        output = subprocess.run([sys.argv[1]], input=lines, text=True, capture_output=True, check=True).stdout
        answers = [json.loads(line) for line in output.splitlines()]
        print(name, dict(Counter(judge(case, answer) for case, answer in zip(cases, answers, strict=True))))


if __name__ == "__main__":
    main()
