"""A task is one run of one script, started by `aetest.main` or by a job file."""

import argparse
import logging
import os
import sys
import time
from types import ModuleType
from typing import Any

from sandbox import files, reservation
from unicon.core.errors import HostError

from pyats.datastructures.logic import Or, logic_str
from pyats.results import Errored, TestResult
from pyats.topology import Testbed, loader

from . import datafile, runtime
from .report import Record
from .runner import Limits, Runner
from .signals import Signal

job = Record("TestSuite", "job")
"""Its children are the tasks so far."""
given: dict[str, Any] = {}
"""The caller's arguments, which outrank those in a script or a job file."""

_NOT_OFFERED = ("pdb", "pause_on", "step_debug", "reporter", "retry", "rerun", "logfile", "clean_files")
_loading: list[dict[str, Any]] = []
"""For each script that is being imported, the arguments of a `main` that it calls without a guard."""


def main(testable: Any = "__main__", **arguments: Any) -> TestResult | None:
    if _loading:
        _loading[-1].update(arguments)
        return None
    arguments |= _standard_arguments(sys.argv[1:])
    if isinstance(testable, str | os.PathLike):
        testable = sys.modules.get(str(testable)) or load(os.path.abspath(testable))
    return run_module(testable, **arguments).verdict.result


def new_module(path: str, name: str) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    return module


def execute(module: ModuleType) -> None:
    with open(str(module.__file__), "rb") as file:
        source = file.read()
    reservation.extend(source.decode(errors="replace"))
    exec(compile(source, str(module.__file__), "exec", dont_inherit=True), vars(module))


def load(path: str, arguments: dict[str, Any] | None = None) -> ModuleType:
    """Imports a file afresh."""
    name = os.path.basename(path).removesuffix(".py")
    while name in sys.modules and getattr(sys.modules[name], "__file__", None) != path:
        name = f"{name}_"
    module = new_module(path, name)
    if os.path.dirname(path) not in sys.path:
        sys.path.append(os.path.dirname(path))
    _loading.append({} if arguments is None else arguments)
    try:
        execute(module)
    finally:
        _loading.pop()
    return module


def run_script(path: str, task_id: str | None = None, /, **arguments: Any) -> Record:
    """A script that does not load is a task that errored, and its job goes on."""
    modules, search_path, own = set(sys.modules), list(sys.path), dict[str, Any]()
    try:
        return run_module(load(find(path), own), task_id, **own | arguments)
    except BaseException as error:
        task = _begin(task_id, path)
        task.end(Signal(Errored, Signal.of(error).reason, from_exception=error))
        return task
    finally:
        # pyATS gives each task a process, so the next one finds the user's modules unused.
        for name in [name for name in set(sys.modules) - modules if _is_the_users(sys.modules[name])]:
            del sys.modules[name]
        sys.path[:] = search_path
        loader.forget()


def _is_the_users(module: object) -> bool:
    known = getattr(module, "__dict__", {})
    return any(files.is_held(str(place)) for place in [known.get("__file__"), *known.get("__path__", ())])


def run_module(module: ModuleType, task_id: str | None = None, /, **arguments: Any) -> Record:
    """What is not one of AEtest's own arguments is a script parameter."""
    arguments |= given
    for name in _NOT_OFFERED:
        if arguments.pop(name, None):
            raise HostError(f"AEtest's argument `{name}` is not offered", "UNSUPPORTED")
    if level := arguments.pop("loglevel", None):
        logging.getLogger("pyats.aetest").setLevel(level.upper() if isinstance(level, str) else level)
    runtime.uids, runtime.groups = (selection(arguments.pop(name, None)) for name in ("uids", "groups"))
    seconds, seed = arguments.pop("max_runtime", None), arguments.pop("random_seed", None)
    limits = Limits(
        max_failures=int(arguments.pop("max_failures", None) or 0),
        deadline=time.monotonic() + float(seconds) if seconds else None,
        shuffle_seed=(int(time.time()) if seed is None else int(seed)) if arguments.pop("random", None) else None,
    )
    if not isinstance(arguments.get("testbed"), Testbed):
        arguments["testbed"] = loader.load()
    if data := arguments.pop("datafile", None):
        datafile.apply(module, data if isinstance(data, dict) else datafile.read(find(os.fspath(data))))

    runner = Runner(module, arguments, limits)
    if not runner.containers:
        raise HostError("the script has no aetest.Testcase, CommonSetup or CommonCleanup class", "INVALID_ARGUMENT")
    task = _begin(task_id, str(module.__file__))
    runner.run(task)
    return task


def _begin(task_id: str | None, path: str) -> Record:
    name = os.path.basename(path).removesuffix(".py")
    return job.begin("Task", str(task_id or f"Task-{len(job.children) + 1}"), name)


def find(path: str) -> str:
    """In the working folder, or else beside the file that was started."""
    beside = os.path.join(os.path.dirname(sys.argv[0]), path)
    return os.path.abspath(beside if not os.path.exists(path) and os.path.exists(beside) else path)


def selection(written: Any) -> Any:
    if isinstance(written, list | tuple | set):
        return Or(*map(selection, written)) if written else None
    if isinstance(written, str):
        return logic_str(written)
    if written is not None and not callable(written):
        raise TypeError(f"uids and groups take logic, a function or patterns, not {written!r}")
    return written


def _standard_arguments(argv: list[str]) -> dict[str, Any]:
    """AEtest reads these from the command line itself, with one dash."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, argument_default=argparse.SUPPRESS)
    for name in ("uids", "groups", "datafile", "loglevel", "max_failures", "random_seed", "pause_on", "step_debug"):
        parser.add_argument(f"-{name}")
    for name in ("random", "pdb"):
        parser.add_argument(f"-{name}", action="store_true")
    names = {*parser._option_string_actions}
    ours = [at for at, word in enumerate(argv) if word.partition("=")[0] in names]
    # A script's own `-d` would be taken for the start of `-datafile`.
    words = [word for at, word in enumerate(argv) if at in ours or (at - 1 in ours and not word.startswith("-"))]
    return vars(parser.parse_known_args(words)[0])
