"""Suites often import this library without using it. Genie's API functions are not offered, so it is empty."""


class GenieRobotApis:
    ROBOT_LIBRARY_SCOPE = "GLOBAL"
