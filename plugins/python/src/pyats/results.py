"""The seven results. Adding two gives the stronger, which is how sections roll up."""

from typing import Any

_CODES = {"skipped": 4, "passed": 1, "passx": 8, "blocked": 3, "failed": 0, "errored": 5, "aborted": 2}
"""Weakest first."""


class TestResult:
    def __init__(self, code: int, reason: str | None = None, data: dict[str, Any] | None = None) -> None:
        self.code = code
        self.name = self.value = {number: name for name, number in _CODES.items()}[code]
        self.reason = reason
        self.data = data

    @classmethod
    def from_str(cls, name: str) -> "TestResult":
        return ALL[list(_CODES).index(name.lower())]

    def clone(self, reason: str | None = None, data: dict[str, Any] | None = None) -> "TestResult":
        return TestResult(self.code, reason, data)

    @property
    def is_success(self) -> bool:
        """Whether a run goes on after it, and counts it as good. Unlike truth, that includes `Skipped`."""
        return bool(self) or self == Skipped

    def __add__(self, other: "TestResult") -> "TestResult":
        if not isinstance(other, TestResult):
            return NotImplemented
        return max(self, other, key=ALL.index)

    def __radd__(self, other: object) -> "TestResult":
        return self if other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TestResult) and self.code == other.code

    def __hash__(self) -> int:
        return self.code

    __int__ = __hash__

    def __bool__(self) -> bool:
        return self in (Passed, Passx)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return self.name.title()


ALL = [TestResult(code) for code in _CODES.values()]
Skipped, Passed, Passx, Blocked, Failed, Errored, Aborted = ALL
