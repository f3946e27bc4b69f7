"""%VAULT{} and %KEYRING{}: against recorded replies, and thoroughly against the real Vault and GNOME Keyring."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from change_helpers import POLICY, describe, running
from harness import wait_until, write_testbed
from recorded_vault import MOUNT, RECORDING, RecordedVault, record

SHOW, SHOW_ALL, CONFIGURE = "pyats_run_show_command", "pyats_run_show_command_multi", "pyats_configure_with_diff"
LOGIN = {"username": "admin", "password": "Planted-login-1"}
ENABLE, PEERING = "Planted-enable-2", "marmalade-heron"
APPROLE = {"VAULT_ROLE_ID": "the-role", "VAULT_SECRET_ID": "the-roles-own-id"}
thorough = pytest.mark.thorough


@pytest.fixture
def recorded(cleanup):
    server = RecordedVault()
    cleanup.callback(server.stop)
    server.fields = dict(LOGIN)
    return server


@pytest.fixture
def testbed(tmp_path):
    def write(lab, path=f"{MOUNT}/lab", **passwords):
        """Each device has its login at `path`, unless its password is given."""
        entries = lab.devices()
        for name, entry in entries.items():
            entry["credentials"] = {"default": {field: f"%VAULT{{{path}#{field}}}" for field in LOGIN}}
            if name in passwords:
                entry["credentials"]["default"] = LOGIN | {"password": passwords[name]}
            if "--enable" in lab.process.args:
                entry["credentials"]["enable"] = {"password": f"%VAULT{{{path}#enable}}"}
        return write_testbed(tmp_path / "stored.yaml", **entries)

    return write


def read(server, device="r1"):
    return server.call(SHOW, device_name=device, command="show clock")


def read_all(server):
    result = server.ok(SHOW_ALL, device_names=["*"], command="show running-config | include hostname")
    assert "error_code" not in json.dumps(result), result


def failed_logins(lab):
    return sum(lab.state(name)["failed_logins"] for name in lab.devices())


def assert_unseen(server, told, *values):
    stored = b"".join(path.read_bytes() for path in server.state.rglob("*") if path.is_file()).decode("latin-1")
    assert [value for value in values if value in stored + server.stderr + json.dumps(told)] == []


def test_a_shared_secret_is_read_once_when_needed_and_then_masked(simulator, agent, recorded, testbed):
    lab = simulator("--devices", 5, "--telnet")
    lab.control(op="configure", device="r1", lines=describe("iosxe", f"was {LOGIN['password']} once"))
    server = agent(testbed=testbed(lab), NETSLUICE_LOG="debug", VAULT_NAMESPACE="ops/net", **recorded.env)
    told = [server.tools(), server.ok("pyats_list_devices")]
    assert recorded.requests == []

    read_all(server)
    assert [path for path, _ in recorded.requests] == [
        "/v1/sys/internal/ui/mounts/team/net%20kv/lab",
        "/v1/team/net%20kv/data/lab",
    ]
    headers = recorded.requests[-1][1]
    assert (headers["X-Vault-Token"], headers["X-Vault-Namespace"]) == (recorded.env["VAULT_TOKEN"], "ops/net")
    told.append(server.ok("pyats_show_running_config", device_name="r1"))
    assert "description was " in json.dumps(told[-1]) and "username admin" in json.dumps(told[-1])
    assert_unseen(server, told, LOGIN["password"], recorded.env["VAULT_TOKEN"])


def test_a_fault_fails_its_device_alone_and_check_reports_it(simulator, agent, netsluice, recorded, testbed, tmp_path):
    faults = {
        f"%VAULT{{{MOUNT}/missing#password}}": "Vault has nothing at that path",
        f"%VAULT{{{MOUNT}/deleted#password}}": "has been deleted",
        f"%VAULT{{{MOUNT}/denied#password}}": "Vault denies reading that path",
        f"%VAULT{{{MOUNT}/sealed#password}}": "Vault is sealed",
        f"%VAULT{{{MOUNT}/lab#other}}": "no such field",
        f"%VAULT{{{MOUNT}/lab#lines}}": "line break",
        "%VAULT{other/lab#password}": "no such mount",
        "%VAULT{cubbyhole/lab#password}": "not a key-value engine",
        "%KEYRING{lab/admin}": "no keyring can be reached",
    }
    recorded.fields["lines"] = "first\nreload"
    lab = simulator("--devices", len(faults) + 1)
    passwords = {f"r{number}": markup for number, markup in enumerate(faults, 2)}
    env = recorded.env | {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={tmp_path}/no-bus"}
    path = testbed(lab, **passwords)
    server, checked = agent(testbed=path, **env), netsluice("check", "--testbed", path, **env)
    for name, markup in passwords.items():
        result = read(server, name)
        assert result["error_code"] == "INVENTORY_ERROR" and faults[markup] in result["error"], result
        assert markup in result["error"] and markup in checked.stdout and faults[markup] in checked.stdout
    assert "error_code" not in read(server) and failed_logins(lab) == 0
    assert checked.returncode == 1 and "2 of 11" in checked.stdout


def test_a_rotated_password_is_refused_once_in_all(simulator, agent, recorded, testbed):
    lab = simulator("--devices", 6, "--fault", "lockout=2")
    recorded.fields["password"] = "Old-heron-41"
    server = agent(testbed=testbed(lab), **recorded.env)
    # The old one is fetched, and meets no device.
    lab.fault("unreachable", "r1")
    assert read(server)["error_code"] == "DEVICE_UNREACHABLE"
    lab.control(op="clear_fault", device="r1", fault="unreachable")
    recorded.fields = LOGIN
    read_all(server)
    assert (failed_logins(lab), len(recorded.reads())) == (1, 2)


def test_a_dead_approle_token_is_replaced_and_a_bad_role_is_tried_once(simulator, agent, recorded, testbed):
    lab = simulator("--devices", 2)
    path, env = testbed(lab, r2=f"%VAULT{{{MOUNT}/denied#password}}"), recorded.env | APPROLE
    recorded.script = ["login", "mount", "dead token", "login"]
    server = agent(testbed=path, **env)
    assert "error_code" not in read(server) and "denies" in read(server, "r2")["error"]
    assert [path for path, _ in recorded.requests].count("/v1/auth/approle/login") == 2
    assert recorded.requests[-1][1]["X-Vault-Token"] == "recorded-client_token"

    recorded.script, recorded.requests = ["bad login"], []
    server = agent(testbed=path, **env)
    assert all("refused the AppRole login" in read(server, name)["error"] for name in ("r1", "r2"))
    assert len(recorded.requests) == 1


def test_a_policys_secret_is_fetched_for_its_change_and_not_for_the_undo(simulator, agent, recorded, testbed):
    lab = simulator("--devices", 2)
    recorded.fields["snmp"] = PEERING
    secrets = {name: {"from": f"%VAULT{{{MOUNT}/{name}#snmp}}", "devices": "*"} for name in ("ro", "missing")}
    policy = f"{POLICY}secrets: {json.dumps(secrets)}"
    server, before = agent(testbed=testbed(lab), policy=policy, **recorded.env), running(lab)

    def configure(name):
        return server.call(CONFIGURE, device_name="r1", config_commands=[f"snmp-server community %SECRET{{{name}}} RO"])

    assert "nothing at that path" in configure("missing")["error"] and running(lab) == before
    assert not any(path.endswith("/ro") for path in recorded.reads())
    told = [configure("ro")]
    assert f"snmp-server community {PEERING} RO" in running(lab), told
    recorded.stop()
    told.append(server.ok("pyats_rollback_config", device_name="r1"))
    assert running(lab) == before
    assert_unseen(server, told, PEERING)


@thorough
def test_the_recording_is_what_vault_says(vault):
    assert record(vault) == json.loads(RECORDING.read_text())


@thorough
def test_a_thousand_devices_share_one_read(simulator, agent, recorded, testbed):
    lab = simulator("--devices", 1000)
    server = agent(testbed=testbed(lab), **recorded.env)
    started = time.monotonic()
    read_all(server)
    assert len(recorded.reads()) <= 1 + (time.monotonic() - started) // 60
    assert all(lab.state(f"r{number}")["logins"] == 1 for number in (1, 500, 1000))


@thorough
def test_real_vault_over_tls_with_either_kind_of_mount(simulator, netsluice, start_vault, testbed, tmp_path):
    lab, vault = simulator("--devices", 2, "--enable"), start_vault(tls=True)
    vault.write("sys/mounts/a/b", type="kv", options={"version": "2"})
    vault.write("sys/mounts/old", type="kv", options={"version": "1"})
    vault.put("data/%C3%A9%20%3F", "a/b", **LOGIN, enable=ENABLE)
    vault.write("old/r2", password=LOGIN["password"])
    arguments = ["check", "--connect", "--testbed", testbed(lab, "a/b/data/é ?", r2="%VAULT{old/r2#password}")]
    assert "certificate" in netsluice(*arguments, **vault.env).stdout
    trusted = {"VAULT_ADDR": vault.address, "VAULT_CACERT": str(vault.ca_file)}
    assert "there is no login to Vault" in netsluice(*arguments, **trusted).stdout
    assert "expired or is not valid" in netsluice(*arguments, **trusted, VAULT_TOKEN="hvs.wrong").stdout
    (tmp_path / ".vault-token").write_text(vault.token + "\n")
    done = netsluice(*arguments, **trusted)
    assert done.returncode == 0 and done.stdout.count("logged in") == 2, done.stdout
    done = netsluice(*arguments, **vault.env, VAULT_SKIP_VERIFY="true")
    assert done.returncode == 0 and "is not checked" in done.stdout, done.stdout


@thorough
@pytest.mark.parametrize("limit", [{"token_ttl": "2s"}, {"token_num_uses": 2}])
def test_real_approle_logs_in_again(simulator, agent, vault, testbed, limit):
    lab = simulator("--devices", 3)
    for name in lab.devices():
        vault.put(f"net/{name}", **LOGIN)
    env = vault.approle('path "secret/data/net/*" { capabilities = ["read"] }', **limit)
    server = agent(testbed=testbed(lab, "secret/net/%{self}", r3="%VAULT{secret/other#password}"), **env)
    assert "error_code" not in read(server)
    time.sleep(2.5)
    assert "error_code" not in read(server, "r2")
    assert "denies reading" in read(server, "r3")["error"]


@thorough
@pytest.mark.parametrize("field", ["password", "enable"])
def test_real_rotation_needs_no_restart(simulator, agent, vault, testbed, field):
    lab, right = simulator("--devices", 20, "--enable"), LOGIN | {"enable": ENABLE}
    vault.put("lab", **right | {field: "Old-heron-41"})
    server = agent(testbed=testbed(lab, "secret/lab"), **vault.env)
    lab.fault("unreachable", "r1")
    read(server)
    lab.heal()
    vault.put("lab", **right)
    result = server.ok(SHOW_ALL, device_names=["*"], command="show running-config | include hostname")
    assert "error_code" not in json.dumps(result) and failed_logins(lab) == (field == "password"), result


@thorough
def test_rest_logs_in_with_a_rotated_password(simulator, agent, vault, testbed):
    lab = simulator("--devices", 2, "--https")
    vault.put("lab", **LOGIN | {"password": "Old-heron-41"})
    server = agent(testbed=testbed(lab, "secret/lab"), **vault.env)
    request = {"device_name": "r1", "method": "GET", "api_url": "/restconf/data/ietf-interfaces:interfaces"}
    server.fails("AUTH_FAILED", "pyats_rest_request", **request)
    vault.put("lab", **LOGIN)
    # For a paused password, the store is asked at most once a second.
    time.sleep(1.1)
    assert "GigabitEthernet1" in json.dumps(server.ok("pyats_rest_request", **request))


@thorough
@pytest.mark.parametrize("outage", ["sealed", "gone", "frozen"])
def test_a_change_is_undone_while_vault_is_away(simulator, agent, vault, testbed, outage):
    lab = simulator("--devices", 3)
    vault.put("lab", **LOGIN)
    server, before = agent(testbed=testbed(lab, "secret/lab"), policy=POLICY, **vault.env), running(lab)
    server.ok(CONFIGURE, device_name="r1", config_commands=describe("iosxe", "first"))
    if outage == "sealed":
        vault.ask("PUT", "sys/seal")
    else:
        vault.process.send_signal(signal.SIGKILL if outage == "gone" else signal.SIGSTOP)
    # A refusal ends the life of what was fetched, as a minute would.
    lab.fault("reject-login", "r3")
    assert read(server, "r3")["error_code"] == "AUTH_FAILED"
    assert read(server, "r2")["error_code"] == "INVENTORY_ERROR"

    changed = running(lab)
    lab.fault("drop-after=description second", "r1")
    result = server.call(CONFIGURE, device_name="r1", config_commands=describe("iosxe", "second"))
    assert result["outcome"] == "restored" and running(lab) == changed, result
    lab.control(op="drop_connections", device="r1")
    server.ok("pyats_rollback_config", device_name="r1")
    assert running(lab) == before


@thorough
@pytest.mark.parametrize("source", ["ansible:hosts", "nornir:.", "containerlab:clab-a", "csv:own.csv", "csv:bare.csv"])
def test_a_device_of_each_local_inventory_is_read_with_its_password_from_vault(
    simulator, agent, vault, tmp_path, source
):
    lab = simulator("--devices", 2)
    vault.put("lab", **LOGIN)
    port, (user, password) = lab.state("r1")["port"], (f"%VAULT{{secret/lab#{field}}}" for field in LOGIN)
    host = {"hostname": "127.0.0.1", "port": port, "platform": "cisco_xe", "username": user, "password": password}
    files = {
        "hosts": f"found ansible_host=127.0.0.1 ansible_port={port} ansible_network_os=cisco.ios.ios",
        "group_vars/all.yml": json.dumps({"ansible_user": user, "ansible_password": "{{ kept }}", "kept": password}),
        "hosts.yaml": json.dumps({"found": host}),
        "clab-a/nornir-simple-inventory.yml": json.dumps({"found": host}),
        "own.csv": f"name,address,port,os,username,password\nfound,127.0.0.1,{port},iosxe,{user},{password}",
        "bare.csv": f"name,address,port,os\nfound,127.0.0.1,{port},iosxe",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    login = {"NETSLUICE_USERNAME": user, "NETSLUICE_PASSWORD": password} if "bare" in source else {}
    server = agent("--inventory", source, **vault.env, **login)
    told = server.ok(SHOW, device_name="found", command="show clock")
    assert "show clock" in lab.received("r1")
    assert_unseen(server, told, LOGIN["password"])


@pytest.fixture
def keyring(tmp_path, cleanup):
    """GNOME Keyring on a bus of its own. Gives the environment that leads there."""
    if not all(map(shutil.which, ["dbus-daemon", "gnome-keyring-daemon", "secret-tool"])):
        pytest.skip("needs the packages dbus-daemon, gnome-keyring and libsecret-tools")
    bus = tmp_path / "bus"
    env = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={bus}", "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    env["PATH"] = os.environ["PATH"]

    def start(*command):
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=env)
        cleanup.callback(process.wait)
        cleanup.callback(process.terminate)
        return process

    # With no folder of services, the bus starts no program by itself.
    rules = (
        '<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>'
    )
    (tmp_path / "bus.conf").write_text(f"<busconfig><listen>unix:path={bus}</listen>{rules}</busconfig>")
    start("dbus-daemon", "--nofork", f"--config-file={tmp_path}/bus.conf")
    wait_until(bus.exists, "the bus")
    with start("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets").stdin as stdin:
        stdin.write(b"the keyring's own")
    return env


@thorough
def test_a_real_secret_service(simulator, agent, keyring, testbed):
    store = ["secret-tool", "store", "--label=lab", "service", "https://lab", "username", "admin"]
    password = LOGIN["password"].encode()
    wait_until(lambda: subprocess.run(store, input=password, env=keyring).returncode == 0, "the keyring")
    lab = simulator("--devices", 2)
    path = testbed(lab, r1="%KEYRING{https://lab/admin}", r2="%KEYRING{https://lab/nobody}")
    server = agent(testbed=path, DBUS_SESSION_BUS_ADDRESS=keyring["DBUS_SESSION_BUS_ADDRESS"])
    told = [read(server), read(server, "r2")]
    assert "error_code" not in told[0] and "the keyring has no such entry" in told[1]["error"], told
    assert_unseen(server, told, LOGIN["password"])

    lock = ["dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"]
    lock += ["org.freedesktop.Secret.Service.Lock", "array:objpath:/org/freedesktop/secrets/collection/login"]
    subprocess.run(lock, env=keyring, check=True, capture_output=True)
    server = agent(testbed=path, DBUS_SESSION_BUS_ADDRESS=keyring["DBUS_SESSION_BUS_ADDRESS"])
    assert "locked" in read(server)["error"]
