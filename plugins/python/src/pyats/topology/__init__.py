"""The server's testbed, as scripts see it: names and platforms, but no addresses or credentials."""

from . import loader
from .device import Device
from .links import Interface, Link
from .testbed import Testbed

__all__ = ["Device", "Interface", "Link", "Testbed", "loader"]
