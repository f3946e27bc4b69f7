"""What decorators record on a section's function or a container's class."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

Round = tuple[str, dict[str, Any]]
"""A uid and its parameters."""

Processor = Callable[..., Any]


@dataclass
class Marks:
    kind: str | None = None
    rounds: Callable[[str], Iterator[Round]] | None = None
    skip_reason: str | None = None
    retries: int = 0
    retry_wait: float = 0
    context: list[Processor] = field(default_factory=list)
    pre: list[Processor] = field(default_factory=list)
    post: list[Processor] = field(default_factory=list)
    exception: list[Processor] = field(default_factory=list)


def marks_of(target: Any) -> Marks:
    """A class does not inherit its parent's marks."""
    if not isinstance(target, type):
        # A running section or test case stands for its function or class.
        target = vars(target).get("function", type(target)) if hasattr(target, "parent") else target
    owner = getattr(target, "__func__", target)
    if "_marks" not in vars(owner):
        owner._marks = Marks()
    marks: Marks = owner._marks
    return marks
