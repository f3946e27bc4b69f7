"""One rule of a model: copy what lies at a path of a parser's result to a path of the model.

A path reads `info[vrf][(?P<vrf>.*)][name]`. In the source, a part in round brackets is a pattern for
keys, and `(?P<name>{function})` passes each key through one of the model's `callables`. In the
destination, a group stands for the key that the group of that name matched.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

Callables = Mapping[str, Callable[[Any], Any]]
Captures = dict[str, Any]

_VALUE = object()
"""Captured by a last group that matched the value itself, which is then no key of the destination."""


@dataclass(frozen=True)
class Part:
    text: str
    pattern: re.Pattern[str] | None = None
    group: str | None = None
    function: str | None = None

    def admits(self, key: object) -> bool:
        return bool(self.pattern.match(str(key))) if self.pattern else self.text == key


Path = tuple[Part, ...]


@cache
def _part(text: str) -> Part:
    if call := re.fullmatch(r"\(\?P<(\w+)>\{+(\w+)\}+\)", text):
        return Part(text, re.compile(""), group=call[1], function=call[2])
    if not text.startswith("("):
        return Part(text)
    pattern = re.compile(text)
    return Part(text, pattern, group=next(iter(pattern.groupindex), None))


def split_path(path: str) -> Path:
    texts = (text.strip() for text in re.findall(r"(?:\(.*?\)|[^][])+", path))
    return tuple(_part(text) for text in texts if text)


def without(tree: Any, path: Path) -> Any:
    if not isinstance(tree, dict):
        return tree
    return {
        key: without(branch, path[1:]) if path[0].admits(key) else branch
        for key, branch in tree.items()
        if len(path) > 1 or not path[0].admits(key)
    }


@dataclass
class Leaf:
    source: Path
    destination: Path
    action: Callable[[Any], Any] | None

    def may_reach(self, attribute: Path) -> bool:
        """Whether the leaf can produce anything within `attribute`."""
        return len(attribute) <= len(self.destination) and all(
            part.pattern or wanted.admits(part.text) for wanted, part in zip(attribute, self.destination, strict=False)
        )

    def values(self, parsed: object, callables: Callables) -> list[tuple[tuple[Any, ...], Any]]:
        """Each place in the model, with its value."""
        placed = []
        for captures, value in _find(parsed, self.source, {}, callables):
            if any(part.pattern and part.group not in captures for part in self.destination):
                return []
            place = tuple(captures[part.group] if part.group else part.text for part in self.destination)
            placed.append((tuple(key for key in place if key is not _VALUE), value))
        if self.action is None:
            return placed
        try:
            return [(place, self.action(value)) for place, value in placed]
        except Exception:
            # Models count on this: a conversion that does not suit the value drops the leaf.
            return []


def _find(tree: Any, path: Path, captures: Captures, callables: Callables) -> Iterator[tuple[Captures, Any]]:
    for depth, part in enumerate(path):
        if not isinstance(tree, dict):
            if part.group and depth == len(path) - 1 and part.admits(tree):
                yield {part.group: _VALUE, **captures}, tree
            return
        if part.pattern is None:
            if part.text not in tree:
                return
            tree = tree[part.text]
            continue
        for key, branch in list(tree.items()):
            name = callables[part.function](key) if part.function else key
            if part.admits(key) and name is not None:
                found = {part.group: name, **captures} if part.group else captures
                yield from _find(branch, path[depth + 1 :], found, callables)
        return
    yield captures, tree
