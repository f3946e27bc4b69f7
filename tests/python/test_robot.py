"""Robot Framework suites."""

from pathlib import Path
from xml.etree import ElementTree

from scripting import run_suite


def outcomes(result):
    return {test["name"]: (test["status"], test["message"]) for test in result["tests"]}


def test_the_keywords_reach_devices(agent, simulator):
    lab = simulator()
    server = agent(testbed=lab.testbed, policy="cli_policy: {allowed_config: ['interface *', 'shutdown']}")
    result = run_suite(
        server,
        r"""
        Connect
            use genie testbed "{{TESTBED_PATH}}"
            connect to devices "r1;r2"
            connect to device "r1" via "cli" as alias "spare"
            connect to device    r3
        Read
            ${clocks}=    execute "show clock" in parallel on devices "r1;r2"
            Length Should Be    ${clocks}    2
            ${text}=    execute "show version | include uptime" on device "r1" using alias "spare"
            Should Start With    ${text}    r1 uptime
            ${version}=    Parse "show version" on device "r1" using alias "spare"
            Should Be Equal    ${version}[version][hostname]    r1
            ${model}=    learn "routing" on device "r1"
            Should Contain    ${model.info}[vrf]    default
        Count
            verify count "99" "interface up" on device "r1"
        Compare
            profile the system for "interface;config" on devices "r1" as "before"
            configure "interface GigabitEthernet4\nshutdown" on device "r1"
            profile the system for "interface;config" on devices "r1" as "after"
            compare profile "before" with "after" on devices "r1"
        Lacking
            run trigger "TriggerShutNoShutBgp" on device "r1"
        Disconnect
            disconnect from all devices
        """,
    )
    tests = outcomes(result)
    assert [tests[name] for name in ("Connect", "Read", "Disconnect")] == [("PASS", "")] * 3
    assert tests["Count"][1].startswith("Expected '99', but found")
    assert "+  enabled: False" in tests["Compare"][1]
    assert 'run trigger "TriggerShutNoShutBgp"' in tests["Lacking"][1]
    assert (result["overall_result"], result["returncode"], result["stderr"]) == ("FAILED", 3, "")


def test_a_run_leaves_robots_three_reports(agent):
    result = run_suite(agent(), "Adds\n    ${sum}=    Evaluate    1 + 1\n    Should Be Equal    ${sum}    ${2}")
    assert result["overall_result"] == "PASSED" and "1 test, 1 passed" in result["stdout"]
    paths = {name: Path(path) for name, path in result["paths"].items()}
    assert ElementTree.parse(paths["output_xml"]).find("suite/test/status").get("status") == "PASS"
    assert all("</html>" in paths[name].read_text() for name in ("log_html", "report_html"))


def test_the_operator_can_keep_no_files(agent):
    server = agent(PYATS_MCP_KEEP_ARTIFACTS="0")
    result = run_suite(server, "Logs\n    Log    hello")
    assert result["overall_result"] == "PASSED" and result["artifacts_dir"] is None
    assert not (server.state / "artifacts").exists()


def test_a_tests_own_timeout_fails_only_that_test(agent):
    tests = outcomes(run_suite(agent(), "Slow\n    [Timeout]    0.1s\n    Sleep    1 min\nQuick\n    No Operation"))
    assert "timeout" in tests["Slow"][1] and tests["Quick"][0] == "PASS"


def test_a_suite_without_tests_is_an_error(agent):
    agent().fails("INVALID_ARGUMENT", "pyats_run_robot", robot_script_content="Log    hello")
