from pyats.topology import Device, Interface, Link, Testbed

__all__ = ["Device", "Interface", "Link", "Testbed"]
