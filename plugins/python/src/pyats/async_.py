"""`pcall`, whose calls take turns: the sandbox has neither processes nor threads."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any


def pcall(
    targets: Callable[..., Any] | Sequence[Callable[..., Any]],
    cargs: Sequence[Any] = (),
    iargs: Iterable[Sequence[Any]] = (),
    ckwargs: Mapping[str, Any] | None = None,
    ikwargs: Iterable[Mapping[str, Any]] = (),
    timeout: float | None = None,
    **columns: Iterable[Any],
) -> tuple[Any, ...]:
    """Every call gets `cargs` and `ckwargs`, and its own item of each other argument."""
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False)]
    functions = [] if callable(targets) else targets
    results = []
    for function, args, kwargs, row in zip_longest(functions, iargs, ikwargs, rows):
        started = time.monotonic()
        results.append((function or targets)(*cargs, *(args or ()), **(ckwargs or {}), **(kwargs or {}), **(row or {})))  # type: ignore[operator]
        if timeout is not None and time.monotonic() - started > timeout:
            raise TimeoutError(f"a call took more than {timeout} seconds")
    return tuple(results)


class Pcall:
    def __init__(self, *arguments: Any, **named: Any) -> None:
        self._run: Callable[[], tuple[Any, ...]] = lambda: pcall(*arguments, **named)
        self.results: tuple[Any, ...] | None = None

    def start(self) -> None:
        self.results = self._run()

    def join(self) -> None:
        """The calls ended before `start` returned."""
