"""Deprecation notices, which nobody in the sandbox could act on."""

from typing import TypeVar

T = TypeVar("T")


def with_deprecation_context(implementation: T, **_context: object) -> T:
    return implementation
