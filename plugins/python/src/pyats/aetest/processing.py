"""Runs a section or container between its processors."""

from collections.abc import Callable, Mapping
from typing import Any

from pyats.results import Blocked, Failed, Skipped

from .containers import TestItem
from .marks import Marks, Processor
from .parameters import call_with
from .signals import Signal, Signals


class ProcessorSignal(Signal):
    """A processor's own result, which is rolled into that of its section."""


class _RunningProcessor(Signals):
    _signal = ProcessorSignal

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = parameters


def process(item: TestItem, body: Callable[[], Signal], marks: list[Marks], reserved: dict[str, Any]) -> Signal:
    """Whatever is raised along the way becomes the verdict."""
    reserved = {**reserved, "section": item, "processor": _RunningProcessor(item.parameters)}

    def call(processor: Processor, **more: object) -> Any:
        """Its answer, or the signal that it ended with."""
        try:
            return call_with(processor, item.parameters, reserved | more)
        except BaseException as error:
            return Signal.of(error)

    own_results: list[Signal] = []
    for processor in (each for mark in marks for each in mark.pre):
        answer = call(processor)
        if isinstance(answer, ProcessorSignal):
            own_results.append(answer)
        elif isinstance(answer, Signal):
            is_assertion = answer.result is Failed and isinstance(answer.cause, AssertionError)
            return Signal(Blocked, answer.reason, from_exception=answer.cause) if is_assertion else answer
        elif answer is False or (isinstance(answer, tuple) and answer[0] is False):
            return Signal(Skipped, answer[1] if answer else "a pre-processor returned False")

    try:
        verdict = body()
    except Signal as signal:
        verdict = signal
    except BaseException as error:
        details = {"exc_type": type(error), "exc_value": error, "exc_traceback": error.__traceback__}
        answers = [call(processor, **details) for mark in marks for processor in mark.exception]
        signals = [answer for answer in answers if isinstance(answer, Signal)]
        verdict = signals[-1] if signals else Signal(item.result) if True in answers else Signal.of(error)

    for processor in (each for mark in marks for each in mark.post):
        item.result = verdict.result
        answer = call(processor)
        if isinstance(answer, Signal) and (answer.cause or isinstance(answer, ProcessorSignal)):
            own_results.append(answer)
        elif isinstance(answer, Signal):
            verdict = answer
    for signal_of_processor in own_results:
        if verdict.result + signal_of_processor.result is not verdict.result:
            verdict = signal_of_processor
    return verdict
