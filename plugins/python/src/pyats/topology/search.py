"""Finds devices, interfaces and links by name, alias or attribute."""

from collections.abc import Iterable, Mapping
from typing import Any

from pyats.datastructures import AttrDict


def matching(items: Iterable[Any], wanted: Mapping[str, Any]) -> list[Any]:
    """A wanted value may be logic or a function. `aliases` and `count` are Genie's."""
    wanted = dict(wanted)
    count, aliases = wanted.pop("count", None), wanted.pop("aliases", None)
    found = [item for item in items if all(_fits(getattr(item, key, None), wanted[key]) for key in wanted)]
    if aliases:
        found = [item for alias in aliases for item in found if alias in (item.name, item.alias)]
    if count is not None and len(found) < count:
        raise LookupError(f"{count} were asked for, and {len(found)} match")
    return found[:count]


def _fits(actual: Any, wanted: Any) -> bool:
    return bool(wanted(getattr(actual, "name", actual)) if callable(wanted) else actual == wanted)


class ByNameOrAlias(AttrDict):
    """Lists names, and also finds aliases."""

    def __missing__(self, alias: str) -> Any:
        for item in self.values():
            if item.alias == alias:
                return item
        raise KeyError(f"{alias!r} is not in the testbed")

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or any(item.alias == name for item in self.values())

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    @property
    def names(self) -> list[str]:
        return list(self)

    @property
    def aliases(self) -> list[str]:
        return [item.alias for item in self.values()]
