"""Suites often import this library without using it. Genie's API functions are not offered."""

from typing import NoReturn


class GenieRobotApis:
    ROBOT_LIBRARY_SCOPE = "GLOBAL"

    def genie_api(self, name: str) -> NoReturn:
        """Robot warns of a library that has no keyword at all."""
        raise NotImplementedError(f"Genie's API function {name} is not offered")
