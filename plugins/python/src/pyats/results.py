"""The seven results. Adding two gives the stronger, which is how sections roll up."""

from enum import Enum


class TestResult(Enum):
    """Weakest first."""

    SKIPPED = "skipped"
    PASSED = "passed"
    PASSX = "passx"
    BLOCKED = "blocked"
    FAILED = "failed"
    ERRORED = "errored"
    ABORTED = "aborted"

    def __add__(self, other: "TestResult") -> "TestResult":
        return max(self, other, key=list(TestResult).index)

    def __bool__(self) -> bool:
        return self in (Skipped, Passed, Passx)

    def __str__(self) -> str:
        return self.value

    def __repr__(self) -> str:
        return self.value.title()


Skipped, Passed, Passx, Blocked, Failed, Errored, Aborted = TestResult
