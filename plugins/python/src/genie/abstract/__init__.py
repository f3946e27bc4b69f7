"""Chooses among the implementations for each os, platform, model and revision."""

import sys
from collections.abc import Sequence

from .package import LATEST, AbstractTree, Tokens


def declare_package(*_names: str, **_options: str) -> None:
    """Cisco's command lookup expects this mark on the package that calls."""
    sys._getframe(1).f_globals["__abstract_pkg"] = AbstractTree


def declare_token(*_names: str, **_tokens: str) -> None:
    """The index already records what each folder declares."""


class Lookup:
    @staticmethod
    def tokens_from_device(device: object, order: Sequence[str], _package: str | None = None) -> Tokens:
        tokens: Tokens = {name: value for name in order if isinstance(value := getattr(device, name, None), str)}
        return {"revision": LATEST, **tokens}
