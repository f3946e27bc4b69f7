"""The script, its containers and their sections, as a running script sees them."""

from collections import ChainMap
from types import ModuleType
from typing import Any

from pyats.results import Passed, TestResult

from .signals import Signals


class TestItem(Signals):
    uid: str
    parent: "TestItem | None"
    parameters: Any
    """Its own, then those of its parents."""
    result: TestResult = Passed

    def _place(self, uid: str, parent: "TestItem | None", parameters: dict[str, Any]) -> None:
        self.uid = uid
        self.parent = parent
        self.parameters = ChainMap(parameters, parent.parameters if parent else {})


class TestScript(TestItem):
    def __init__(self, module: ModuleType, parameters: dict[str, Any]) -> None:
        self._place(module.__name__, None, parameters)
        self.module = module


class TestContainer(TestItem):
    def __init__(self, uid: str = "", parent: TestItem | None = None, parameters: dict[str, Any] | None = None) -> None:
        self._place(uid, parent, {**getattr(type(self), "parameters", {}), **(parameters or {})})


class CommonSetup(TestContainer):
    uid = "common_setup"


class Testcase(TestContainer):
    must_pass = False
    """Whether a failure here blocks every later test case."""


class CommonCleanup(TestContainer):
    uid = "common_cleanup"


class Section(TestItem):
    def __init__(self, uid: str, parent: TestItem, parameters: dict[str, Any]) -> None:
        self._place(uid, parent, parameters)
