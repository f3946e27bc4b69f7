"""Processors that wrap a section, as a `with` statement does."""

from collections.abc import Callable, Generator
from typing import Any

from ..parameters import call_with
from ..signals import Signal, Signals


class ProcessorSignal(Signal):
    """A processor's own result, which is rolled into that of its section."""


class BaseProcessor(Signals):
    _signal = ProcessorSignal

    def __init__(self, section: Any) -> None:
        self.section = section
        self.parameters = section.parameters


class BaseContextProcessor(BaseProcessor):
    def __enter__(self) -> Any:
        return None

    def __exit__(self, kind: Any, error: Any, frames: Any) -> Any:
        return None


def from_generator(function: Callable[..., Generator[Any]]) -> type[BaseContextProcessor]:
    class GeneratorProcessor(BaseContextProcessor):
        def __enter__(self) -> Any:
            self.generator = call_with(function, self.parameters, {"section": self.section, "processor": self})
            return next(self.generator)

        def __exit__(self, kind: Any, error: Any, frames: Any) -> bool:
            try:
                self.generator.throw(error) if error else next(self.generator)
            except StopIteration:
                return True
            except BaseException as raised:
                if raised is not error:
                    raise
                return False
            raise RuntimeError(f"{function.__name__} yields more than once")

    return GeneratorProcessor
