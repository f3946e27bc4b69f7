"""`pcall`, whose calls take turns: the sandbox has neither processes nor threads."""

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
    return tuple(
        (function or targets)(*cargs, *(args or ()), **(ckwargs or {}), **(kwargs or {}), **(row or {}))  # type: ignore[operator]
        for function, args, kwargs, row in zip_longest(functions, iargs, ikwargs, rows)
    )
