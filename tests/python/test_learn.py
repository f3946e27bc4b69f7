"""Learning features, and comparing snapshots of them."""

import functools
import json

import pytest
from harness import PACKAGES, wait_until
from scripting import TOOL, script

LEARN = "pyats_learn_feature"
DIFF = "pyats_diff_learned_snapshots"
MAIN_FEATURES = ["interface", "ospf", "bgp", "routing", "arp", "vlan", "lldp", "platform", "vrf"]
OPS = PACKAGES / "genie/libs/ops"

# Real Genie 26.9 does not pass all of these modules either.
FAILING_IN_GENIE = {
    "iosxe": {"isis", "nd", "rip"},
    "iosxr": {"arp", "igmp", "msdp", "ntp"},
    "junos": {"ntp"},
    "nxos": {"acl", "arp", "fdb", "management", "nd", "vxlan"},
}

RUN_BUNDLED_TESTS = """
import sys, types, unittest
package = types.ModuleType(PACKAGE)
package.__path__ = []
sys.modules[PACKAGE] = package
result = unittest.TestResult()
for name in sorted(SOURCES, key=lambda name: name.startswith("test_")):
    module = sys.modules[f"{PACKAGE}.{name}"] = types.ModuleType(f"{PACKAGE}.{name}")
    module.__package__ = PACKAGE
    exec(SOURCES[name], vars(module))
    unittest.defaultTestLoader.loadTestsFromModule(module).run(result)
print("OUTCOME", json.dumps([result.testsRun, [test.id() for test, _ in result.errors + result.failures]]))
"""


def run_bundled_tests(server, folders):
    """The models' own unit tests, run inside the sandbox. Returns how many ran, and those that failed."""
    calls = []
    for folder in folders:
        package = ".".join(folder.relative_to(PACKAGES).parts)
        sources = {path.stem: path.read_text() for path in folder.glob("[!_]*.py")}
        source = f"import json\nPACKAGE = {package!r}\nSOURCES = {sources!r}\n{script(RUN_BUNDLED_TESTS)}"
        calls.append(server.begin(TOOL, test_script_content=source))
    printed = [server.result(call)["stdout"] for call in calls]
    assert all("OUTCOME" in text for text in printed), [text for text in printed if "OUTCOME" not in text]
    outcomes = [json.loads(text.split("OUTCOME")[1].splitlines()[0]) for text in printed]
    return sum(count for count, _ in outcomes), [name for _, failed in outcomes for name in failed]


def test_the_models_pass_their_own_tests(agent):
    folders = [
        folder
        for system, failing in FAILING_IN_GENIE.items()
        for folder in OPS.glob(f"*/{system}/tests")
        if folder.parts[-3] not in failing
    ]
    count, failed = run_bundled_tests(agent(), folders)
    assert count > 280 and failed == []


@pytest.mark.parametrize("platform", ["iosxe", "iosxr"])
def test_the_default_policy_lets_the_main_models_read(agent, simulator, platform):
    server = agent(testbed=simulator("--platform", platform).testbed)
    learned = {feature: server.ok(LEARN, device_name="r1", feature=feature)["learned"] for feature in MAIN_FEATURES}
    assert learned["platform"]["os"]


def test_a_feature_without_data_is_empty_and_says_what_was_rejected(agent, simulator):
    result = agent(testbed=simulator().testbed).ok(LEARN, device_name="r1", feature="MSDP")
    assert result["learned"] == {} and "show ip msdp peer" in result["rejected_commands"]


def test_a_failed_read_or_unknown_feature_is_an_error(agent, simulator):
    lab = simulator()
    server = agent(testbed=lab.testbed)
    assert "ospf" in server.fails("INVALID_ARGUMENT", LEARN, device_name="r1", feature="bananas")["message"]
    lab.stop()
    assert server.fails("DEVICE_UNREACHABLE", LEARN, device_name="r1", feature="vlan")["feature"] == "vlan"


def test_a_diff_shows_changes_and_only_counts_counters(agent, simulator):
    lab = simulator()
    server = agent(testbed=lab.testbed, policy="cli_policy: {allowed_config: ['interface *', 'shutdown']}")
    learn = functools.partial(server.ok, LEARN, device_name="router-1", feature="interface")
    first = learn(snapshot_label="a")
    assert first["snapshot_saved"] == "a"
    wait_until(lambda: learn(snapshot_label="b")["learned"] != first["learned"], "the counters to move", 10)
    server.ok("pyats_configure_device", device_name="r1", config_commands="interface GigabitEthernet4\nshutdown")
    server.ok(LEARN, device_name="r1", feature="interface", snapshot_label="c")

    later = agent(testbed=lab.testbed)
    names = {"device_name": "r1", "feature": "interface", "label_a": "a"}
    quiet = later.ok(DIFF, **names, label_b="b")
    assert (quiet["diff"], quiet["changes"]) == ("", []) and quiet["counters_left_out"] > 0
    assert len(later.ok(DIFF, **names, label_b="b", include_counters=True)["changes"]) == quiet["counters_left_out"]
    changed = later.ok(DIFF, **names, label_b="c")
    assert "- oper_status: up\n+ oper_status: down" in changed["diff"]
    assert ["GigabitEthernet4", "enabled"] in [change["path"] for change in changed["changes"]]
    assert "a, b, c" in later.fails("NOT_FOUND", DIFF, **names, label_b="d")["remediation_hint"]


@pytest.mark.parametrize(("real", "interface"), [(False, "GigabitEthernet2"), (True, "eth0")])
def test_an_ospf_change_shows_between_snapshots(request, agent, simulator, real, interface):
    lab = request.getfixturevalue("frr") if real else simulator()
    server = agent(testbed=lab.testbed, policy="cli_policy: {allowed_config: ['interface *', 'ip ospf cost *']}")
    ospf = {"device_name": "r1", "feature": "ospf"}
    server.ok(LEARN, **ospf, snapshot_label="a")
    server.ok("pyats_configure_device", device_name="r1", config_commands=[f"interface {interface}", "ip ospf cost 50"])
    server.ok(LEARN, **ospf, snapshot_label="b")
    server.ok("pyats_rollback_config", device_name="r1")
    changes = server.ok("pyats_diff_learned_snapshots", **ospf, label_a="a", label_b="b")["changes"]
    assert ("cost", 50) in [(change["path"][-1], change.get("after")) for change in changes], changes
    assert not [change for change in changes if str(change["path"][-1]).startswith(("dead", "upTime"))]
