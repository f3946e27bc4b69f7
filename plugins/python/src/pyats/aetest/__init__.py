"""AEtest: a script is a common setup, test cases and a common cleanup, each made of sections."""

from . import parameters, runtime
from .containers import CommonCleanup, CommonSetup, Testcase
from .loop import loop
from .processors import processors, retry, skip, skipIf, skipUnless
from .sections import cleanup, setup, subsection, test
from .tasks import main
from .utils import exit_cli_code

__all__ = [
    "CommonCleanup",
    "CommonSetup",
    "Testcase",
    "cleanup",
    "exit_cli_code",
    "loop",
    "main",
    "parameters",
    "processors",
    "retry",
    "runtime",
    "setup",
    "skip",
    "skipIf",
    "skipUnless",
    "subsection",
    "test",
]
