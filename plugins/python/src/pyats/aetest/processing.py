"""Runs a section or container between its processors."""

from collections.abc import Callable
from typing import Any

from pyats.results import Blocked, Failed, Skipped

from .containers import TestItem
from .marks import Marks, Processor
from .parameters import call_with
from .processors.bases import BaseProcessor, ProcessorSignal
from .signals import Signal


def process(item: TestItem, body: Callable[[], Signal], marks: list[Marks], reserved: dict[str, Any]) -> Signal:
    """Whatever is raised along the way becomes the verdict."""
    reserved = {**reserved, "section": item, "processor": BaseProcessor(item)}

    def call(processor: Processor, **more: object) -> Any:
        """Its answer, or the signal that it ended with."""
        try:
            return call_with(processor, item.parameters, reserved | more)
        except BaseException as error:
            return Signal.of(error)

    own_results: list[Signal] = []
    contexts = [each(item) for mark in marks for each in mark.context]

    def leave(*error: object) -> list[Any]:
        leaving, contexts[:] = contexts[::-1], []
        return [call(lambda context=context: context.__exit__(*error)) for context in leaving]

    for processor in [*(each.__enter__ for each in contexts), *(each for mark in marks for each in mark.pre)]:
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
        answers = leave(*details.values())
        answers += [call(processor, **details) for mark in marks for processor in mark.exception]
        signals = [answer for answer in answers if isinstance(answer, Signal)]
        # Suppressing the exception does not undo the step that it ended.
        so_far = item.result + reserved["steps"].result if "steps" in reserved else item.result
        verdict = signals[-1] if signals else Signal(so_far) if True in answers else Signal.of(error)

    exits = [lambda context=context: context.__exit__(None, None, None) for context in contexts[::-1]]
    for processor in [*exits, *(each for mark in marks for each in mark.post)]:
        item.result = verdict.result.clone(verdict.reason, verdict.data or None)
        answer = call(processor)
        if isinstance(answer, Signal) and (answer.cause or isinstance(answer, ProcessorSignal)):
            own_results.append(answer)
        elif isinstance(answer, Signal):
            verdict = answer
    for signal_of_processor in own_results:
        if verdict.result + signal_of_processor.result != verdict.result:
            verdict = signal_of_processor
    item.result = verdict.result.clone(verdict.reason, verdict.data or None)
    return verdict
