"""A datafile sets a script's parameters, variables, class attributes and processors before it runs."""

import importlib
from functools import partial
from types import ModuleType
from typing import Any

from pyats.utils.yaml import Loader

from .containers import CommonCleanup, CommonSetup
from .discovery import containers_in
from .processors import processors


def read(path: str) -> dict[str, Any]:
    data: dict[str, Any] = Loader(enable_extensions=True).load(path)
    return data


def apply(module: ModuleType, data: dict[str, Any]) -> None:
    data = dict(data)
    containers = containers_in(module)
    for key, kind in (("common_setup", CommonSetup), ("common_cleanup", CommonCleanup)):
        if settings := data.pop(key, None):
            found = [each for each in containers if issubclass(each, kind)]
            if not found:
                raise ValueError(f"the datafile has `{key}`, but the script has no {kind.__name__}")
            update(found[0], settings)
    for name, settings in (data.pop("testcases", None) or {}).items():
        if vars(module).get(name) not in containers:
            raise ValueError(f"the datafile names the test case {name}, which the script does not have")
        update(vars(module)[name], settings or {})
    update(module, data)


def update(target: Any, settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        if key == "parameters":
            target.parameters = {**getattr(target, "parameters", {}), **(value or {})}
        elif key == "processors":
            found = {kind: [_processor(each) for each in listed or ()] for kind, listed in (value or {}).items()}
            if isinstance(target, ModuleType):
                vars(target)["global_processors"] = found
            else:
                processors.affix(target, **found)
        else:
            setattr(target, key, value)


def imported(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(importlib.import_module(module), attribute)


def _processor(written: Any) -> Any:
    if isinstance(written, dict):
        return partial(_processor(written["processor"]), *written.get("args", ()), **written.get("kwargs", {}))
    return imported(written) if isinstance(written, str) else written
