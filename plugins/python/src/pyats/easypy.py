"""What a job file starts its scripts with. Tasks run one after another."""

import os
import queue
import time
from types import SimpleNamespace
from typing import Any

from sandbox.environment import TESTBED
from sandbox.files import FOLDER

from pyats.aetest import tasks
from pyats.results import TestResult
from pyats.topology import Testbed, loader

__path__: list[str] = []
"""So that its absent parts, such as `email`, can be imported."""


class _Runtime:
    directory = FOLDER

    def __init__(self) -> None:
        self.job = SimpleNamespace(name="job", uid="job")
        self.runinfo = SimpleNamespace(runinfo_dir=FOLDER)
        self.args = SimpleNamespace(testbed_file=TESTBED)
        self.synchro = SimpleNamespace(Queue=queue.Queue, dict=dict, list=list)
        self.tasks = SimpleNamespace(run=run, Task=Task)

    @property
    def testbed(self) -> Testbed:
        return loader.load()


class Task:
    def __init__(self, testscript: Any, runtime: object = None, taskid: str | None = None, **arguments: Any) -> None:
        self.testscript = os.fspath(testscript)
        self.taskid = self.name = taskid or arguments.pop("task_id", None)
        self.kwargs = arguments
        self.result: TestResult | None = None
        self._seconds = 0.0

    def start(self) -> None:
        started = time.monotonic()
        self.result = tasks.run_script(self.testscript, self.taskid, **self.kwargs).verdict.result
        self._seconds = time.monotonic() - started

    def wait(self, max_runtime: float | None = None) -> None:
        if self.result is None:
            raise RuntimeError("the task has not been started")
        if max_runtime is not None and self._seconds > float(max_runtime):
            raise TimeoutError(f"{self.testscript} took more than {max_runtime} seconds")

    def is_alive(self) -> bool:
        return False

    def join(self, timeout: float | None = None) -> None:
        """It ended before `start` returned."""

    terminate = join


def run(*arguments: Any, max_runtime: float | None = None, **named: Any) -> TestResult | None:
    task = Task(*arguments, max_runtime=max_runtime, **named)
    task.start()
    task.wait(max_runtime)
    return task.result


runtime = _Runtime()
