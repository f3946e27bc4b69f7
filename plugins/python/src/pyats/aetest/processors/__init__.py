"""Decorators that act around a section or test case: processors, skips and retries."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ..marks import Processor, marks_of
from .bases import from_generator

T = TypeVar("T")


class processors:
    def __init__(
        self,
        *contexts: Processor,
        pre: Iterable[Processor] = (),
        post: Iterable[Processor] = (),
        exception: Iterable[Processor] = (),
        context: Iterable[Processor] = (),
    ) -> None:
        self.added = {"context": [*contexts, *context], "pre": [*pre], "post": [*post], "exception": [*exception]}

    def __call__(self, target: T) -> T:
        for kind, added in self.added.items():
            getattr(marks_of(target), kind).extend(added)
        return target

    context = staticmethod(from_generator)

    @staticmethod
    def report(processor: T) -> T:
        """Whether a processor has a line of its own in the report. Here none has, and every result counts."""
        return processor

    noreport = report

    @staticmethod
    def get(section: Any, type_: str, incl_globals: bool = False) -> list[Processor]:
        script = section
        while getattr(script, "parent", None):
            script = script.parent
        everywhere = getattr(getattr(script, "module", None), "global_processors", {}) if incl_globals else {}
        return [*everywhere.get(type_, ()), *getattr(marks_of(section), type_)]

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
        vars(marks_of(section)).update(cls(**functions).added)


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
