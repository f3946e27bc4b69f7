"""Genie's names for the testbed's classes. Its configuration objects are not offered."""

from pyats.topology import Testbed


class Genie:
    @staticmethod
    def init(testbed: Testbed) -> Testbed:
        """Every testbed here already has Genie's methods."""
        return testbed
