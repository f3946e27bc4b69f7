"""The index of parsers, models or API functions: for each name, a tree of ever more specific implementations."""

import importlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

DEFAULT_ABSTRACT_ORDER = [
    *("origin", "os", "platform", "model", "submodel"),
    *("pid", "chassis_type", "version", "os_flavor", "revision"),
]
LATEST = "latest"

Tokens = dict[str, str | list[str] | None]
Node = dict[str, Any]


@dataclass
class Implementation:
    module: str
    name: str

    def load_ptr(self) -> Any:
        return getattr(importlib.import_module(self.module), self.name)


class AbstractTree:
    """A tree may be held as JSON text, so that only those in use are decoded."""

    order = DEFAULT_ABSTRACT_ORDER

    def __init__(self, trees: Mapping[str, Node | str], package: str, systems: list[str]) -> None:
        self.trees = trees
        self.package = package
        self.systems = systems

    @classmethod
    def from_json(cls, index: dict[str, Any], package: str, **_options: str) -> "AbstractTree":
        del index["token_order"]
        systems = index.pop("tokens")["os"]
        return cls(index, package, systems)

    def __contains__(self, name: str) -> bool:
        return name in self.trees

    def __iter__(self) -> Iterator[str]:
        return iter(self.trees)

    def iter_lookup(self, tokens: Tokens, top: str) -> Iterator[Implementation]:
        """The implementations that suit the tokens, most specific first."""
        tree = self.trees[top]
        for node in _suitable(json.loads(tree) if isinstance(tree, str) else tree, tokens):
            yield Implementation(f"{self.package}.{node['module_name']}", node.get("class", top))


def pack(index: dict[str, Any]) -> dict[str, Any]:
    """The index without documentation and schemas, a twentieth of its size."""

    def slim(node: Node) -> Node:
        kept = {key: node[key] for key in ("class", "module_name", "tokens") if key in node}
        return kept | {"folders": {name: slim(child) for name, child in node.get("folders", {}).items()}}

    return {
        name: tree if name in ("tokens", "token_order") else json.dumps(slim(tree), separators=(",", ":"))
        for name, tree in index.items()
    }


def _suitable(node: Node, tokens: Tokens) -> Iterator[Node]:
    revisions = {}
    for child in node.get("folders", {}).values():
        declared = child.get("tokens", {})
        if "revision" in declared:
            revisions[declared["revision"]] = child
        elif declared and all(value in _values(tokens, name) for name, value in declared.items()):
            yield from _suitable(child, tokens)

    wanted = _values(tokens, "revision")
    for revision in sorted(revisions, key=int, reverse=True):
        if LATEST in wanted or revision in wanted:
            yield from _suitable(revisions[revision], tokens)
    if "module_name" in node:
        yield node


def _values(tokens: Tokens, name: str) -> list[str]:
    value = tokens.get(name) or []
    return [str(item) for item in (value if isinstance(value, list) else [value])]
