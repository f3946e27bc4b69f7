"""A test run keeps the devices that it uses to itself, until it ends."""

import re

from . import host

_held: set[str] = set()
_source: str | None = None


def begin(source: str) -> None:
    global _source
    _source = source


def extend(source: str) -> None:
    """Adds the text of a script that a job runs."""
    begin(f"{_source or ''}\n{source}")


def reserve(device: str) -> None:
    """The first call also takes every device that the script names.

    The host takes one call's devices in name order, so two scripts that name theirs simply take turns.
    """
    if _source is None or device in _held:
        return
    wanted = {device}
    if not _held:
        words = set(re.findall(r"[\w.-]+", _source)) | set(re.findall(r"\w+", _source))
        wanted |= {entry["name"] for entry in host.devices() if words & {entry["name"], entry["alias"]}}
    host.reserve(sorted(wanted))
    _held.update(wanted)
