"""Shorthand for writing small scripts and reading their results."""

import textwrap

TOOL = "pyats_run_dynamic_test"
ROBOT_SETTINGS = """*** Settings ***
Library    pyats.robot.pyATSRobot
Library    unicon.robot.UniconRobot
Library    genie.libs.robot.GenieRobot
Library    OperatingSystem
*** Test Cases ***
"""


def script(body):
    """A script whose one section has this body."""
    heading = "from pyats import aetest\nclass Case(aetest.Testcase):\n @aetest.test\n def check(self, testbed):\n"
    return heading + textwrap.indent(textwrap.dedent(body), "  ")


def run(server, body, **arguments):
    return server.call(TOOL, test_script_content=script(body), **arguments)


def verdict(result):
    """The result of the first section: its `value`, and perhaps a `reason`."""
    assert "report" in result, result
    return result["report"]["report"]["tasks"][0]["sections"][0]["sections"][0]["result"]


def passes(server, body):
    result = run(server, body)
    assert verdict(result) == {"value": "passed"}, result["stdout"]
    return result


def run_suite(server, tests):
    return server.ok("pyats_run_robot", robot_script_content=ROBOT_SETTINGS + textwrap.dedent(tests))
