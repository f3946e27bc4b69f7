"""Runs a loaded script: the order of things, and what a failure or a `goto` does to the rest."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

from pyats.results import Aborted, Blocked, Errored, Failed, Passed, Passx, Skipped

from . import parameters
from .containers import CommonCleanup, CommonSetup, Section, TestContainer, TestScript
from .discovery import containers_in, kind_of, sections_in
from .marks import Marks, marks_of
from .processing import process
from .report import Record
from .signals import Signal
from .steps import StepFailure, Steps

Attempt = Callable[[Record], Signal]


class Runner:
    def __init__(self, module: ModuleType) -> None:
        own = getattr(module, "parameters", {})
        computed = {name: value for name, value in vars(module).items() if isinstance(value, parameters.Parametrized)}
        self.script = TestScript(module, {**(own if isinstance(own, dict) else {}), **computed, **parameters.given})
        self.containers = containers_in(module)
        self.everywhere = Marks(**getattr(module, "global_processors", {}))
        self.jumps: list[str] = []
        self.passed_over = Blocked
        """The result of what a jump passes over."""
        self.has_exited = False

    def run(self, task: Record) -> None:
        obstacle = None
        for container in self.containers:
            kind = kind_of(container)
            uid = str(getattr(container, "uid", container.__name__))
            for round_uid, values in self._rounds(task, container, uid):
                if kind is CommonCleanup:
                    obstacle, self.jumps = None, [jump for jump in self.jumps if jump == "exit"]
                attempt = partial(self._run_container, container, values)
                verdict = self._record(task, kind.__name__, round_uid, marks_of(container), obstacle, attempt)
                self.jumps = [jump for jump in self.jumps if jump in ("common_cleanup", "exit")]
                if not verdict.result and kind is CommonSetup:
                    obstacle = "common_setup did not pass"
                elif not verdict.result and getattr(container, "must_pass", False):
                    obstacle = f"{round_uid} must pass"
                self.script.result = task.rolled_up()
        task.end(Signal(task.rolled_up()))

    def _run_container(self, container: type[TestContainer], values: dict[str, Any], record: Record) -> Signal:
        instance = container(uid=record.uid, parent=self.script, parameters=values)
        body = partial(self._run_sections, instance, record)
        return process(instance, body, [self.everywhere, marks_of(container)], {"testscript": self.script})

    def _run_sections(self, container: TestContainer, record: Record) -> Signal:
        obstacle = None
        for name, function in sections_in(type(container)):
            marks = marks_of(function)
            for uid, values in self._rounds(record, function, name):
                if marks.kind == "CleanupSection":
                    obstacle = None
                    if self.jumps[:1] == ["cleanup"]:
                        # The later targets wait until the cleanup has run.
                        return self._clean_up_and_jump(container, function, uid, record)
                attempt = partial(self._run_section, container, function, values)
                verdict = self._record(record, str(marks.kind), uid, marks, obstacle, attempt)
                if not verdict.result and marks.kind == "SetupSection":
                    obstacle = "testcase setup did not pass"
                container.result = record.rolled_up()
        if self.jumps[:1] == ["cleanup"] and not any(child.kind == "CleanupSection" for child in record.children):
            return Signal(Errored, f"goto cleanup was called, but {container.uid} has no cleanup section")
        return Signal(record.rolled_up())

    def _clean_up_and_jump(self, container: TestContainer, function: Any, uid: str, record: Record) -> Signal:
        later, self.jumps = self.jumps[1:], []
        attempt = partial(self._run_section, container, function, {})
        self._record(record, "CleanupSection", uid, marks_of(function), None, attempt)
        self.jumps = self.jumps or later
        return Signal(record.rolled_up())

    def _run_section(self, container: TestContainer, function: Any, values: dict[str, Any], record: Record) -> Signal:
        section, steps = Section(record.uid, container, values), Steps(record)
        reserved = {"testscript": self.script, "section": section, "steps": steps}

        def body() -> Signal:
            try:
                parameters.call_with(function.__get__(container), section.parameters, reserved)
            except StepFailure:
                return Signal(steps.result)
            return Signal(steps.result)

        verdict = process(section, body, [self.everywhere, marks_of(function)], reserved)
        if verdict.goto:
            self.jumps = verdict.goto
            self.passed_over = Skipped if verdict.result is Passed else Blocked
        return verdict

    def _rounds(self, parent: Record, target: object, uid: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """A uid that is used twice, or a loop that fails, is recorded as an error."""
        rounds = marks_of(target).rounds
        try:
            for round_uid, values in rounds(uid) if rounds else [(uid, {})]:
                if self.has_exited:
                    return
                parent.uses[round_uid] += 1
                if repeats := parent.uses[round_uid] - 1:
                    parent.begin("Section", f"{round_uid}_DUP{repeats}").end(Signal(Errored, "Duplicate Section ID"))
                else:
                    yield round_uid, dict(values)
        except Exception as error:
            parent.begin("Section", uid).end(Signal(Errored, f"its loop failed: {error}", from_exception=error))

    def _record(
        self, parent: Record, kind: str, uid: str, marks: Marks, obstacle: str | None, attempt: Attempt
    ) -> Signal:
        record = parent.begin(kind, uid)
        verdict = self._reason_not_to_run(marks, obstacle) or _guarded(attempt, record)
        for retry in range(1, marks.retries + 1):
            if verdict.result is not Failed:
                break
            record.end(verdict)
            record.counts = False
            time.sleep(marks.retry_wait)
            record = parent.begin(kind, f"{uid} [Retry {retry}]")
            verdict = _guarded(attempt, record)
            if verdict.result is Passed:
                verdict = Signal(Passx)
        record.end(verdict)
        return verdict

    def _reason_not_to_run(self, marks: Marks, obstacle: str | None) -> Signal | None:
        if self.jumps[:1] == ["exit"]:
            self.has_exited = True
            return Signal(Aborted, "goto: exit")
        if self.jumps:
            return Signal(self.passed_over, f"Skipping/blocking due to goto: {self.jumps[0]}")
        if obstacle:
            return Signal(Blocked, obstacle)
        return None if marks.skip_reason is None else Signal(Skipped, marks.skip_reason)


def _guarded(attempt: Attempt, record: Record) -> Signal:
    try:
        return attempt(record)
    except Exception as error:
        return Signal.of(error)
