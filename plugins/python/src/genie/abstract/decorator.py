"""Deprecation notices, which nobody in the sandbox could act on."""

from typing import Any, TypeVar

T = TypeVar("T")


def with_deprecation_context(implementation: T, **_context: object) -> T:
    return implementation


def deprecated(*marked: Any, **_context: object) -> Any:
    """With or without arguments."""
    return marked[0] if marked and callable(marked[0]) else with_deprecation_context
