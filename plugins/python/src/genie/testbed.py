"""`load` gives the server's testbed, whatever file it is asked for."""

from pyats.topology.loader import load

__all__ = ["load"]
