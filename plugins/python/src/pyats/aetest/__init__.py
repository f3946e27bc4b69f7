"""AEtest: a script is a common setup, test cases and a common cleanup, each made of sections."""

from . import parameters
from .containers import CommonCleanup, CommonSetup, Testcase
from .loop import loop
from .processors import processors, retry, skip, skipIf, skipUnless
from .sections import cleanup, setup, subsection, test

__all__ = [
    "CommonCleanup",
    "CommonSetup",
    "Testcase",
    "cleanup",
    "loop",
    "main",
    "parameters",
    "processors",
    "retry",
    "setup",
    "skip",
    "skipIf",
    "skipUnless",
    "subsection",
    "test",
]


def main(**script_parameters: object) -> None:
    """The script runs once it has loaded, so this only adds to its parameters."""
    parameters.given.update(script_parameters)
