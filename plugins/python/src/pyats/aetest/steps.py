"""Steps divide a section: `with steps.start("name") as step`."""

import logging
from types import TracebackType

from pyats.results import Passed, TestResult

from .report import Record
from .signals import Signal, Signals


class StepSignal(Signal):
    """Ends the innermost step."""


class StepFailure(BaseException):
    """Unwinds to a step that may continue, or else ends the section."""


class Steps:
    def __init__(self, record: Record | None = None) -> None:
        self.index = ""
        self.steps: list[Step] = []
        # Shared by all the steps of a section, innermost last.
        self._open = [record or Record("Section", "")]

    def start(self, name: str, continue_: bool = False, description: str | None = None) -> "Step":
        step = Step(f"{self.index}.{len(self.steps) + 1}".lstrip("."), str(name), continue_, self._open)
        step.description = description
        self.steps.append(step)
        return step

    def report(self) -> None:
        for step in self.details:
            logging.getLogger("pyats.aetest").info("STEP %s - %s: %r", step.index, step.name, step.result)

    @property
    def details(self) -> list["Step"]:
        """The steps within, at any depth."""
        return [each for step in self.steps for each in (step, *step.details)]

    @property
    def result(self) -> TestResult:
        return sum((step.result for step in self.details), Passed)


class Step(Steps, Signals):
    _signal = StepSignal
    description: str | None = None

    def __init__(self, index: str, name: str, continue_: bool, open_records: list[Record]) -> None:
        super().__init__()
        self.index = index
        self.name = name
        self.continue_ = continue_
        self._open = open_records
        self._result: TestResult | None = None

    @property
    def result(self) -> TestResult:
        return super().result if self._result is None else self._result

    def __enter__(self) -> "Step":
        self._open.append(self._open[-1].begin("Step", f"STEP {self.index}", self.name))
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _frames: TracebackType | None) -> bool:
        ended_within = error is None or isinstance(error, StepFailure)
        verdict = Signal(self.result) if error is None or ended_within else Signal.of(error)
        self._result = verdict.result
        is_own = isinstance(error, (StepSignal, AssertionError))
        # Any other exception goes on to end the section, which reports its traceback.
        self._open.pop().end(verdict if is_own else Signal(verdict.result, verdict.reason))
        if is_own and not (verdict.result.is_success or self.continue_):
            raise StepFailure
        return is_own or (ended_within and self.continue_)
