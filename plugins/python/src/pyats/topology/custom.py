"""A testbed's or device's `custom`. The host keeps the file's values, so a test must not take their absence as fact."""

from collections.abc import Iterator
from typing import Any

from sandbox.environment import warn

from pyats.datastructures import AttrDict

_WITHHELD = "the testbed's `custom` values are not given to tests; put them in a datafile, or pass them as parameters"
_GENIES_OWN = "abstraction"


class Custom(AttrDict):
    """Holds only what the test itself puts there."""

    def __missing__(self, name: str) -> Any:
        self._note_absent(name)
        raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        self._note_absent(name)
        return super().__contains__(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __len__(self) -> int:
        if not (length := super().__len__()):
            warn(_WITHHELD)
        return length

    def __iter__(self) -> Iterator[str]:
        return super().__iter__() if self else iter(())

    def keys(self) -> Any:
        return super().keys() if self else {}.keys()

    def values(self) -> Any:
        return super().values() if self else {}.values()

    def items(self) -> Any:
        return super().items() if self else {}.items()

    def _note_absent(self, name: object) -> None:
        if not (super().__contains__(name) or name == _GENIES_OWN or str(name).startswith("_")):
            warn(_WITHHELD)
