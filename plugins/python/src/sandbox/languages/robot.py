"""Runs a Robot Framework suite. Robot is imported late: it is not there when the component is built."""

import importlib
import sys
import tempfile
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

from unicon.core.errors import HostError

from sandbox import files, reservation

SUITE = "suite.robot"
_OUTPUTS = {"suite": SUITE, "output_xml": "output.xml", "log_html": "log.html", "report_html": "report.html"}


def run(source: str, _arguments: dict[str, Any]) -> dict[str, Any]:
    files.hold_in_memory()
    reservation.begin(source)
    tempfile.tempdir = files.FOLDER
    source = source.replace("{{TESTBED_PATH}}", "testbed.yaml")
    files.write(SUITE, source)
    _time_out_without_signals()

    api = importlib.import_module("robot.api")
    try:
        suite = api.TestSuite.from_string(source).config(name="Suite")
    except importlib.import_module("robot.errors").DataError as error:
        raise HostError(f"the suite does not load: {error}", "INVALID_ARGUMENT") from error
    if not suite.test_count:
        raise HostError("the suite has no tests under *** Test Cases ***", "INVALID_ARGUMENT")

    console = {"stdout": sys.stdout, "stderr": sys.stderr, "outputdir": files.FOLDER}
    suite.run(consolecolors="off", consolemarkers="off", **console)
    result = api.ExecutionResult(f"{files.FOLDER}/output.xml")
    tests = [{"name": test.name, "status": test.status, "message": test.message} for test in result.suite.all_tests]
    failures = api.ResultWriter(result).write_results(**console)
    saved = files.save()
    return {
        "returncode": failures,
        "overall_result": "FAILED" if failures else "PASSED",
        "tests": tests,
        "paths": {key: saved.get(name) for key, name in _OUTPUTS.items()},
    }


def _time_out_without_signals() -> None:
    """Robot's own `[Timeout]` needs signals or threads. This one looks at the clock between lines."""
    runner = importlib.import_module("robot.running.timeouts.runner").Runner

    def run_watched(self: Any, work: Callable[[], object]) -> object:
        deadline = time.monotonic() + self.timeout

        def watch(_frame: FrameType, _event: str, _argument: object) -> Any:
            self.exceeded = time.monotonic() > deadline
            if self.exceeded and not self.paused:
                raise self.timeout_error
            return watch

        sys.settrace(watch)
        try:
            return work()
        finally:
            sys.settrace(None)

    runner.runner_implementation = type("TracingRunner", (runner,), {"_run": run_watched})
