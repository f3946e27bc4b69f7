"""Helpers for the dictionaries that parsers build."""

from collections.abc import Iterable
from typing import Any


def merge_dict(
    target: dict[Any, Any], source: dict[Any, Any], update: bool = False, ignore_update: bool = False
) -> dict[Any, Any]:
    """Merges deeply. Where two leaves differ, `update` takes the new one and `ignore_update` keeps the old."""
    for key, value in source.items():
        if isinstance(target.get(key), dict) and isinstance(value, dict):
            merge_dict(target[key], value, update, ignore_update)
        elif key not in target or update:
            target[key] = value
        elif target[key] != value and not ignore_update:
            raise ValueError(f"cannot merge two values of {key!r}")
    return target


def keynames_convert(tree: dict[str, Any], names: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Renames keys, each given by its dotted path."""
    for path, new_name in names:
        *parents, old_name = path.split(".")
        branch = tree
        for parent in parents:
            branch = branch[parent]
        branch[new_name] = branch.pop(old_name)
    return tree
