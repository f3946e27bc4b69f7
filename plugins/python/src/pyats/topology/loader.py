"""`load` gives the server's testbed, whatever file it is asked for."""

from functools import cache

from .testbed import Testbed


def load(_source: object = None) -> Testbed:
    return _the_testbed()


@cache
def _the_testbed() -> Testbed:
    return Testbed()
