"""Decorators that act around a section or test case: processors, skips and retries."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from .marks import Processor, marks_of

T = TypeVar("T")


class processors:
    def __init__(
        self, pre: Iterable[Processor] = (), post: Iterable[Processor] = (), exception: Iterable[Processor] = ()
    ) -> None:
        self.added = (list(pre), list(post), list(exception))

    def __call__(self, target: T) -> T:
        marks = marks_of(target)
        for present, added in zip((marks.pre, marks.post, marks.exception), self.added, strict=True):
            present += added
        return target

    @classmethod
    def pre(cls, *functions: Processor) -> "processors":
        return cls(pre=functions)

    @classmethod
    def post(cls, *functions: Processor) -> "processors":
        return cls(post=functions)

    @classmethod
    def exception(cls, *functions: Processor) -> "processors":
        return cls(exception=functions)

    @classmethod
    def add(cls, section: object, **functions: Iterable[Processor]) -> None:
        cls(**functions)(section)

    @classmethod
    def affix(cls, section: object, **functions: Iterable[Processor]) -> None:
        """Replaces the processors of something that has yet to run."""
        marks = marks_of(section)
        marks.pre, marks.post, marks.exception = cls(**functions).added


class skip:
    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.applies = True

    def __call__(self, target: T) -> T:
        if self.applies:
            marks_of(target).skip_reason = str(self.reason)
        return target

    @classmethod
    def affix(cls, section: object, *arguments: Any, **named: Any) -> None:
        """Skips something that has yet to run."""
        cls(*arguments, **named)(section)


class skipIf(skip):
    def __init__(self, condition: object, reason: str) -> None:
        super().__init__(reason)
        self.applies = bool(condition)


class skipUnless(skipIf):
    def __init__(self, condition: object, reason: str) -> None:
        super().__init__(not condition, reason)


def retry(retries: int = 3, retry_wait: float = 10) -> Callable[[T], T]:
    def mark(target: T) -> T:
        marks = marks_of(target)
        marks.retries, marks.retry_wait = retries, retry_wait
        return target

    return mark
