"""Runs an AEtest script."""

import linecache
import logging
import sys
from types import ModuleType
from typing import Any

from pyats.aetest import parameters
from pyats.aetest.report import Record, describe, results_json
from pyats.aetest.runner import Runner
from pyats.topology import loader
from unicon.core.errors import HostError

from sandbox import files, reservation
from sandbox.encoding import to_json

SCRIPT = "script.py"


def run(source: str, arguments: dict[str, Any]) -> dict[str, Any]:
    files.hold_in_memory()
    reservation.begin(source)
    logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(levelname)s: %(message)s")
    sys.argv = [files.write(SCRIPT, source)]
    parameters.given.update({"testbed": loader.load(), **arguments})

    task = Record("Task", "Task-1", "script")
    _load(source).run(task)
    report = results_json(task)
    files.write("results.json", to_json(report))
    saved = files.save()
    return {
        "returncode": 0 if task.verdict.result else 1,
        "overall_result": task.verdict.result.name,
        "report": report,
        "paths": {"script": saved[SCRIPT], "results": saved["results.json"], "job": None, "archive": None},
    }


def _load(source: str) -> Runner:
    module = sys.modules["script"] = ModuleType("script")
    module.__file__ = f"{files.FOLDER}/{SCRIPT}"
    linecache.cache[SCRIPT] = (len(source), None, source.splitlines(keepends=True), SCRIPT)
    try:
        exec(compile(source, SCRIPT, "exec", dont_inherit=True), vars(module))
        runner = Runner(module)
    except HostError:
        raise
    except MemoryError as error:
        raise HostError("the script ran out of memory", "LIMIT_EXCEEDED") from error
    except BaseException as error:
        raise HostError(f"the script does not load:\n{describe(error)}", "INVALID_ARGUMENT") from error
    if not runner.containers:
        raise HostError("the script has no aetest.Testcase, CommonSetup or CommonCleanup class", "INVALID_ARGUMENT")
    return runner
