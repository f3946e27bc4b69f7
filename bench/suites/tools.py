"""Every tool.

The median wall time of three calls, warm, on the simulator, and on OpenSSH for the Linux command. `call` is a whole
process, logins included. Small is 2 devices, 20 added routes and one line or test. Large is ten times each of those,
and ten times the entries in NETCONF replies. The last column is Splice on its own simulator; the pyATS MCP Server is
not on PyPI.
"""

import getpass
import itertools
import json
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from harness import ROOT, free_port, is_listening, wait_until, write_testbed

from bench.measure import seconds
from bench.report import amount
from bench.rig import Rig, peer_text

Arguments = dict[str, Any]
# Makes a call and notes its time.
Call = Callable[..., Arguments]

ROUNDS = 3
POWER = "/org-openroadm-device/interface/interfaces[name=DEG1-TTP-TXRX]/optical-power/target-output-power"
SERIALS = itertools.count()


def read(call: Call, size: int, names: list[str]) -> None:
    r1, routes = {"device_name": "r1"}, {"command": "show ip route"}
    call("pyats_list_devices")
    call("pyats_search_devices", query="routr-2")
    call("pyats_get_operation_log", limit=10 * size)
    call("pyats_run_show_command", **r1, **routes)
    call("pyats_run_show_command_multi", device_names=names, **routes)
    stored = call("pyats_pcall_show_command", device_names=names, command=f"show filler {50_000 * size}")
    call("read_result", result_id=stored["result_id"], search="needle")
    for tool in ("pyats_show_running_config", "pyats_show_logging", "pyats_device_health", "pyats_get_neighbors"):
        call(tool, **r1)
    call("pyats_ping_from_network_device", **r1, command=f"ping 10.0.1.2 repeat {5 * size}")
    call("pyats_run_linux_command", device_name="host", command="ip address")
    call("pyats_find_interface_by_ip", ip_address="10.0.1.2", device_names=names)
    call("query_network", sql="SELECT * FROM bgp", device_names=names, max_age_sec=0)
    call("trace_path", source="r1", destination="10.100.2.1")
    call("diagnose_network", device_names=names)
    call("what_changed", since="1h", device_names=names)
    call("pyats_rest_request", **r1, method="GET", api_url="/restconf/data/ietf-interfaces:interfaces")
    call("pyats_xpresso_request", method="GET", path="/api/v2/testbeds")
    call("pyats_learn_feature", **r1, feature="routing", snapshot_label="a")
    call("pyats_diff_learned_snapshots", **r1, feature="routing", label_a="a", label_b="a")


def change(call: Call, size: int, names: list[str]) -> None:
    def lines() -> list[str]:
        return [
            line
            for number in range(size)
            for line in (f"interface Loopback{number + 1}", f"description {next(SERIALS)}")
        ]

    for tool in ("pyats_configure_device", "pyats_configure_with_diff"):
        call(tool, device_name="r1", config_commands=lines())
    call("pyats_rollback_config", device_name="r1")
    call("save_config", device_name="r1")
    for tool in ("pyats_configure_devices_multi", "pyats_pcall_configure_devices"):
        call(tool, device_names=names, config_commands=lines())
    plan_id = call("plan_change", device_names=names, config_commands=lines())["plan_id"]
    call("apply_change", plan_id=plan_id)
    call("undo_change", plan_id=plan_id)
    phrase = "I UNDERSTAND THIS IS A REAL DEVICE OPERATION"
    call("pyats_clean_device", device_name="r1", commands=["clear counters Gi2"] * size, dry_run=False, confirm=phrase)


def test(call: Call, size: int, names: list[str]) -> None:
    method = "    @aetest.test\n    def t{}(self, testbed):\n        testbed.devices['r1'].execute('show clock')\n"
    script = "from pyats import aetest\nclass T(aetest.Testcase):\n" + "".join(map(method.format, range(size)))
    call("pyats_run_dynamic_test", test_script_content=script)
    case = 'T{}\n    execute "show clock" on device "r1"\n'
    suite = "*** Settings ***\nLibrary    unicon.robot.UniconRobot\n*** Test Cases ***\n" + "".join(
        map(case.format, range(size))
    )
    call("pyats_run_robot", robot_script_content=suite)
    sections = [{f"s{number}": [{"execute": {"device": "r1", "command": "show clock"}}]} for number in range(size)]
    call("pyats_run_blitz", actions_yaml=json.dumps(sections), device_names=names[:1])


def model(call: Call, device_id: str, **target: object) -> None:
    call("connect_device", device_id=device_id, **target)
    call("list_devices")
    for tool in ("device_health", "doctor", "list_capabilities"):
        call(tool, device_id=device_id)
    call("find_paths", device_id=device_id, pattern="*power*")
    call("search_paths", device_id=device_id, query="receive power")
    for tool in ("get_telemetry", "subscribe_once"):
        call(tool, device_id=device_id, path="/org-openroadm-device")
    call("set_config", device_id=device_id, path=POWER, value=f"-{next(SERIALS) % 9}.5")


def linux_host(rig: Rig) -> Arguments:
    key, port = rig.folder / "key", free_port()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    settings = [f"ListenAddress 127.0.0.1:{port}", f"HostKey {key}", f"AuthorizedKeysFile {key}.pub", "StrictModes no"]
    rig.callback(
        subprocess.Popen(
            ["/usr/sbin/sshd", "-D", "-f", "/dev/null", "-oPidFile none", *(f"-o{it}" for it in settings)]
        ).kill
    )
    wait_until(lambda: is_listening(port), "sshd")
    connection = {"protocol": "ssh", "ip": "127.0.0.1", "port": port, "ssh_options": f"-i {key}"}
    return {
        "os": "linux",
        "credentials": {"default": {"username": getpass.getuser()}},
        "connections": {"cli": connection},
    }


def table(rig: Rig) -> str:
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def timed(column: str, send: Call, tool: str, /, **arguments: object) -> Arguments:
        results = []
        times[tool][column].append(seconds(lambda: results.append(send(tool, **arguments))))
        if "error_code" in results[0]:
            raise RuntimeError(results[0])
        return results[0]

    for column, send, size, names in interfaces(rig):
        call = partial(timed, column, send)
        for _ in range(ROUNDS):
            for family in (read, change, test):
                family(call, size, names)
            model(call, "roadm1", host="roadm1")
            # A process of its own has no session to end.
            if not column.startswith("`call`"):
                call("disconnect_device", device_id="roadm1")

    policy = rig.file("splice.yaml", "allowed_paths: ['*']")
    splice = rig.splice("--policy", policy)
    call = partial(timed, "Splice", lambda tool, **arguments: json.loads(peer_text(splice, tool, **arguments)))
    for _ in range(ROUNDS):
        model(call, "roadm1", host="", simulate="openroadm")
        call("disconnect_device", device_id="roadm1")

    columns = [*times["pyats_list_devices"], "Splice"]
    lines = [f"| Tool | {' | '.join(columns)} |", "|---" * (len(columns) + 1) + "|"]
    for tool, row in times.items():
        cells = [amount(statistics.median(row[column]), "s") if row[column] else "" for column in columns]
        lines.append(f"| `{tool}` | {' | '.join(cells)} |")
    return "\n".join(lines)


def interfaces(rig: Rig) -> Iterator[tuple[str, Call, int, list[str]]]:
    host = linux_host(rig)
    for label, size in (("small", 1), ("large", 10)):
        faults = ["--fault", f"routes={20 * size}", "--netconf-fault", f"repeat={size}"]
        lab = rig.simulator("--devices", 2 * size, "--roadm", "--https", *faults)
        testbed = write_testbed(lab.folder / "with-host.yaml", **lab.devices(), host=host)
        flags = [
            "--testbed",
            testbed,
            "--policy",
            ROOT / "examples/policies/demo.yaml",
            "--env-file",
            lab.folder / "xpresso.env",
        ]
        names = [f"r{number + 1}" for number in range(2 * size)]
        yield f"stdio, {label}", rig.agent(*flags).call, size, names
        yield f"HTTP, {label}", rig.serve(*flags).call, size, names
        yield f"`call`, {label}", partial(rig.call, flags), size, names
