"""Repeats a section or test case, with other parameters each time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat, zip_longest
from typing import Any, NamedTuple, TypeVar

from .marks import Round, marks_of

T = TypeVar("T")


class Iteration(NamedTuple):
    """What a loop's own `generator` yields."""

    uid: str
    parameters: dict[str, Any]


class loop:
    def __init__(self, /, *uids: Any, generator: Any = None, **options: Any) -> None:
        self.arguments = uids
        self.generator = generator
        self.options = options

    def __call__(self, target: T) -> T:
        if self.generator:
            marks_of(target).rounds = lambda _uid: iter(self.generator(target, *self.arguments, **self.options))
        else:
            marks_of(target).rounds = lambda uid: _rounds(uid, *self.arguments, **self.options)
        return target

    @classmethod
    def mark(cls, target: object, /, *uids: Any, **options: Any) -> None:
        """Loops something that has yet to run."""
        cls(*uids, **options)(target)


def _rounds(
    uid: str,
    /,
    uids: Iterable[object] | None = None,
    args: Sequence[str] = (),
    argvs: Any = (),
    filler: object = None,
    **columns: Any,
) -> Iterator[Round]:
    """There are as many rounds as `uids` or, without them, as the longest parameter has values."""
    if args:
        columns |= zip(args, zip_longest(*_values(argvs), fillvalue=filler), strict=False)
    rows = zip_longest(*map(_values, columns.values()), fillvalue=filler)
    rounds = (dict(zip(columns, row, strict=True)) for row in rows)
    if uids is not None:
        return zip(map(str, _values(uids)), chain(rounds, repeat(dict.fromkeys(columns, filler))), strict=False)
    return ((f"{uid}[{_label(parameters)}]", parameters) for parameters in rounds)


def _values(source: Any) -> Any:
    return source() if callable(source) else source


def _label(parameters: dict[str, Any]) -> str:
    return ",".join(f"{name}={parameters[name]}" for name in sorted(parameters)).replace(" ", "_")
