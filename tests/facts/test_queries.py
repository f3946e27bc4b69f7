"""`query_network` and selectors, as an agent uses them."""

import json

import pytest
from change_helpers import POLICY, describe
from harness import write_testbed

QUERY = "query_network"
LINES = "SELECT DISTINCT device FROM config"


@pytest.fixture
def lab(simulator):
    """Three routers with roles, sites and tags, some of them where pyATS allows such keys."""
    lab = simulator("--devices", 3, "--platform", "iosxe,eos,iosxe")
    devices = lab.devices()
    devices["r1"] |= {"role": "edge", "site": "ams", "tags": ["lab", "pe"]}
    devices["r2"] |= {"role": "core", "custom": {"site": "AMS", "tags": "lab"}}
    lab.testbed = write_testbed(lab.folder / "described.yaml", **devices)
    return lab


def rows(client, sql, **arguments):
    result = client.ok(QUERY, sql=sql, **arguments)
    assert result["unread"] == []
    return result["rows"]


def test_selectors_choose_devices_in_every_tool(agent, lab):
    client = agent(testbed=lab.testbed, policy=POLICY)
    for entries, names in [
        (["*"], "r1 r2 r3"),
        (["site=ams"], "r1 r2"),
        (["tag=lab,os=ios*"], "r1"),
        (["role=core", "router-3", "R[23]"], "r2 r3"),
    ]:
        assert rows(client, "SELECT device FROM devices ORDER BY 1", device_names=entries) == [
            [name] for name in names.split()
        ]
    assert not any(lab.state(name)["logins"] for name in ("r1", "r2", "r3"))
    shown = client.ok("pyats_run_show_command_multi", device_names=["os=iosxe"], command="show clock")
    assert [result["device"] for result in shown["results"]] == ["r1", "r3"]
    client.ok("pyats_configure_devices_multi", device_names=["role=edge"], config_commands=describe("iosxe", "chosen"))
    assert rows(client, "SELECT device FROM config WHERE line = 'description chosen'") == [["r1"]]
    for tool in ("plan_change", "pyats_configure_devices_multi"):
        client.fails(
            "DEVICE_NOT_FOUND", tool, device_names=["r1", "site=lon"], config_commands=["ntp server 192.0.2.9"]
        )
    assert "`rack`" in client.fails("INVALID_ARGUMENT", QUERY, sql=LINES, device_names=["rack=4"])["message"]


def test_only_what_is_needed_and_stale_is_read(agent, lab):
    client = agent(testbed=lab.testbed, policy=POLICY)

    def reads():
        return [line for line in lab.commands("r1") if line.startswith("show")]

    assert rows(client, LINES) == rows(client, LINES) == [["r1"], ["r2"], ["r3"]]
    assert reads() == ["show running-config"]
    rows(agent(testbed=lab.testbed), LINES)
    assert len(reads()) == 1
    rows(client, LINES, max_age_sec=0)
    assert len(reads()) == 2
    client.ok("pyats_configure_device", device_name="r1", config_commands=describe("iosxe", "fresh"))
    assert rows(client, "SELECT section FROM config WHERE line = 'description fresh'", max_age_sec=3600) == [
        ["interface GigabitEthernet4"]
    ]


def test_a_device_that_cannot_be_read_is_named_and_has_no_stale_rows(agent, lab):
    client = agent(testbed=lab.testbed)
    rows(client, LINES)
    lab.fault("unreachable", "r2")
    result = client.ok(QUERY, sql=LINES, max_age_sec=0)
    assert result["rows"] == [["r1"], ["r3"]]
    assert [(it["devices"], it["tables"], it["error_code"]) for it in result["unread"]] == [
        (["r2"], ["config"], "DEVICE_UNREACHABLE")
    ]


def test_no_secret_is_in_an_answer_or_at_rest(agent, lab):
    client = agent("--max-result-bytes", 0, testbed=lab.testbed)
    everything = json.dumps(rows(client, "SELECT * FROM config"))
    assert "<secret:" in everything and "Planted" not in everything
    assert rows(client, "SELECT count(*) FROM config WHERE line LIKE '%Planted%'") == [[0]]


def test_a_token_sees_only_its_devices(serve, netsluice, lab):
    token = netsluice("token", "add", "narrow", "--devices", "r1").stdout.strip()
    server = serve(testbed=lab.testbed)
    assert len(server.call(QUERY, sql="SELECT DISTINCT device FROM bgp WHERE peer NOTNULL")["rows"]) == 3
    for arguments in ({}, {"as_of": "0s"}, {"device_names": ["*"]}):
        assert server.call(QUERY, token, sql="SELECT device, peer FROM bgp", **arguments)["rows"] == [["r1", None]]
    assert server.call(QUERY, token, sql=LINES, device_names=["r2"])["error_code"] == "GRANT_DENIED"
    assert server.call(QUERY, token, sql=LINES, device_names=["os=eos"])["error_code"] == "DEVICE_NOT_FOUND"


def test_what_the_policy_has_come_to_forbid_is_not_shown_from_the_store(agent, lab):
    rows(agent(testbed=lab.testbed), LINES)
    strict = agent(testbed=lab.testbed, policy="cli_policy: {forbidden_commands: ['show running-config*']}")
    for arguments in ({"max_age_sec": 3600}, {"as_of": "0s"}):
        result = strict.ok(QUERY, sql=LINES, **arguments)
        assert result["rows"] == [] and {it["error_code"] for it in result["unread"]} == {"COMMAND_DENIED"}


def test_a_query_can_only_read_and_says_when_it_is_cut(agent, lab):
    client = agent("--max-result-bytes", 0, testbed=lab.testbed)
    client.fails("INVALID_ARGUMENT", QUERY, sql="DELETE FROM config")
    assert "peer_address" in client.fails("INVALID_ARGUMENT", QUERY, sql="SELECT ip FROM bgp")["remediation_hint"]
    assert lab.state("r1")["logins"] == 0
    endless = client.ok(QUERY, sql="WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n")
    assert len(endless["rows"]) == 100_000 and endless["truncated"]


@pytest.mark.thorough
def test_a_query_that_never_ends_is_stopped(agent, lab):
    sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    assert "10 seconds" in agent(testbed=lab.testbed).fails("LIMIT_EXCEEDED", QUERY, sql=sql)["message"]


def test_the_agent_toolset_is_small_and_the_server_says_where_to_start(agent, lab):
    client = agent("--toolsets", "agent", testbed=lab.testbed)
    tools = client.tools()
    assert {QUERY, "trace_path", "diagnose_network", "what_changed", "plan_change", "read_result"} < set(tools)
    assert len(tools) == 15
    assert "trace_path" in client.greeting["instructions"]
    assert "trace_path" not in agent("--toolsets", "read", testbed=lab.testbed).greeting["instructions"]
    assert "3 devices" in agent(testbed=lab.testbed).ok("list_devices")["note"]


def test_a_script_reads_facts_and_cannot_pass_on_an_unread_device(agent, lab):
    script = """
from pyats import aetest
class Case(aetest.Testcase):
    @aetest.test
    def check(self, testbed):
        found = testbed.query("SELECT device FROM config WHERE line = ?", "hostname r2", devices=["site=ams"])
        assert found == [{"device": "r2"}]
"""
    client = agent(testbed=lab.testbed)
    assert client.ok("pyats_run_dynamic_test", test_script_content=script)["overall_result"] == "PASSED"
    lab.fault("unreachable", "r1")
    result = client.ok("pyats_run_dynamic_test", test_script_content=script)
    assert result["overall_result"] != "PASSED" and "config of r1 could not be read" in json.dumps(result)
