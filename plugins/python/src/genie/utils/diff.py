"""Diff, which compares two nested dictionaries, models or configurations. The host does the work."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from sandbox import host
from sandbox.encoding import key_text

from .config import Config


class Item:
    """A key of the top level that differs."""

    def __init__(self, diff: "Diff", key: Any) -> None:
        before, after = ({key: side[key]} if key in side else {} for side in diff._maps)
        self.item = key
        self.path = [key]
        self.sign = " " if before and after else "+" if after else "-"
        self.value = (after or before)[key]
        self._diff, self._sides = diff, (before, after)

    def __str__(self) -> str:
        return str(self._diff._compare(*self._sides)["text"])


class Diff:
    def __init__(
        self,
        obj1: object,
        obj2: object,
        mode: str | None = None,
        exclude: Iterable[object] | None = None,
        verbose: bool = False,
        skip_volatile: bool = False,
        feature: str = "",
    ) -> None:
        self.obj1, self.obj2 = obj1, obj2
        keys = [exclude] if isinstance(exclude, str) else [str(key) for key in exclude or ()]
        self._options = {"mode": mode or "all", "exclude": keys, "skip_volatile": skip_volatile, "feature": feature}
        self._text = ""
        self.diffs: list[Item] = []

    def findDiff(self) -> None:
        sides = [side.to_dict() if hasattr(side, "to_dict") else side for side in (self.obj1, self.obj2)]
        found = self._compare(*sides)
        self._text = found["text"]
        self._maps = [side if isinstance(side, dict) else dict(enumerate(side)) for side in sides]  # type: ignore[arg-type]
        keys = {key_text(key): key for side in self._maps for key in side}
        # A change of order at the top has no key of its own, so it stands under the first that moved.
        changed = (key_text((change["path"] or change["after"])[0]) for change in found["changes"])
        self.diffs = [Item(self, keys[text]) for text, _ in groupby(changed)]

    def diff_string(self, sign: str) -> str:
        """The keys of the top level that were added (`+`) or removed (`-`), with all below them."""
        lines = [line[1:] for item in self.diffs if item.sign == sign for line in str(item).splitlines()]
        return "\n".join(
            line if isinstance(self.obj1, Config) else re.sub(":( |$)", r"\1", line, count=1) for line in lines
        )

    def __str__(self) -> str:
        return self._text

    def _compare(self, before: object, after: object) -> Any:
        found = host.diff(before, after, **self._options)
        if isinstance(self.obj1, Config):
            found["text"] = re.sub(":$", "", found["text"], flags=re.MULTILINE)
        return found
