"""`load` gives the server's testbed, whatever file it is asked for."""

from functools import cache

from .testbed import Testbed


def load(testbed: object = None) -> Testbed:
    return testbed if isinstance(testbed, Testbed) else _the_testbed()


def forget() -> None:
    """The next task gets a testbed that no script has changed."""
    _the_testbed.cache_clear()


@cache
def _the_testbed() -> Testbed:
    return Testbed.of_the_server()
