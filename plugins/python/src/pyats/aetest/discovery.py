"""Finds what a script holds, in the order that it runs."""

from types import ModuleType
from typing import Any

from .containers import CommonCleanup, CommonSetup, Testcase, TestContainer
from .marks import marks_of

_CONTAINERS = (CommonSetup, Testcase, CommonCleanup)
_SECTIONS = {Testcase: ["SetupSection", "TestSection", "CleanupSection"]}


def kind_of(container: type[TestContainer]) -> type[TestContainer]:
    return next(kind for kind in _CONTAINERS if issubclass(container, kind))


def containers_in(module: ModuleType) -> list[type[TestContainer]]:
    classes = dict.fromkeys(value for value in vars(module).values() if isinstance(value, type))
    found = [each for each in classes if issubclass(each, _CONTAINERS) and each not in _CONTAINERS]
    for kind in (CommonSetup, CommonCleanup):
        if sum(issubclass(each, kind) for each in found) > 1:
            raise TypeError(f"a script can have only one {kind.__name__}")
    for container in found:
        sections_in(container)
    return sorted(found, key=lambda each: _CONTAINERS.index(kind_of(each)))


def sections_in(container: type[TestContainer]) -> list[tuple[str, Any]]:
    """Inherited sections come first. Raises `TypeError` for a section that has no place in the container."""
    members: dict[str, Any] = {}
    for ancestor in reversed(container.__mro__):
        for name, member in vars(ancestor).items():
            if callable(member) and hasattr(member, "_marks") and marks_of(member).kind:
                members[name] = member
            else:
                members.pop(name, None)

    order = _SECTIONS[Testcase] if issubclass(container, Testcase) else ["Subsection"]
    kinds = {name: str(marks_of(member).kind) for name, member in members.items()}
    for name, kind in kinds.items():
        if kind not in order:
            raise TypeError(f"{container.__name__}.{name} is a {kind}, which such a class cannot hold")
        if kind in ("SetupSection", "CleanupSection") and list(kinds.values()).count(kind) > 1:
            raise TypeError(f"{container.__name__} has more than one {kind}")
    return sorted(members.items(), key=lambda member: order.index(kinds[member[0]]))
