import contextlib
import importlib
import itertools
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import (
    BINARY,
    PATIENCE,
    SHARED,
    Agent,
    HttpServer,
    Simulator,
    environment,
    real_lab,
    ssh_device,
    write_testbed,
)
from openssh import keys, sshd  # noqa: F401
from real_vault import start_vault, vault  # noqa: F401
from routeros_console import routeros  # noqa: F401

# A test that uses one of these runs against a daemon, corpus or client that we did not write.
LAB_FIXTURES = {"shared", "sshd", "node", "start_vault"}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Where the labs are at hand, a test of them that cannot run is a failure, or nobody would notice."""
    report = yield
    is_lab_test = not LAB_FIXTURES.isdisjoint(item.fixturenames)
    if report.skipped and is_lab_test and SHARED.is_dir() and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"{SHARED} exists, so this lab test must run. {report.longrepr[2]}"
    return report


@pytest.fixture
def env(tmp_path):
    """The environment of one test: its own home and state directory."""
    return environment(HOME=str(tmp_path), NETSLUICE_STATE_DIR=str(tmp_path / "state"))


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def netsluice(tmp_path, env):
    """Runs one command to its end: `netsluice("check", "--testbed", path, stdin="", NAME="value")`."""

    def run(*arguments, stdin="", **variables):
        command = [BINARY, *map(str, arguments)]
        options = {"capture_output": True, "text": True, "timeout": 5 * PATIENCE}
        return subprocess.run(command, input=stdin, cwd=tmp_path, env={**env, **variables}, **options)

    return run


def starter(kind, folder, env, cleanup):
    def start(*arguments, testbed=None, policy=None, **variables):
        if testbed:
            arguments += ("--testbed", testbed)
        policy_path = folder / f"policy-{time.monotonic_ns()}.yaml"
        if policy is not None:
            policy_path.write_text(policy)
            arguments += ("--policy", policy_path)
        server = kind(arguments, folder, {**env, **variables})
        server.policy_path = policy_path
        cleanup.callback(server.stop)
        return server

    return start


@pytest.fixture
def agent(tmp_path, env, cleanup):
    """Starts a server and a client: `agent("--flag", testbed=path, policy="YAML text", NAME="value")`."""
    return starter(Agent, tmp_path, env, cleanup)


@pytest.fixture
def serve(tmp_path, env, cleanup):
    """The same, over HTTP."""
    return starter(HttpServer, tmp_path, env, cleanup)


@pytest.fixture
def simulator(tmp_path, env, cleanup):
    """Starts a simulated lab: `simulator("--devices", 3)`."""
    numbers = itertools.count()

    def start(*arguments):
        lab = Simulator(arguments, tmp_path / f"lab-{next(numbers)}", env)
        cleanup.callback(lab.stop)
        return lab

    return start


@pytest.fixture(scope="session")
def shared():
    """The folder of labs and public corpora."""
    if not SHARED.is_dir():
        pytest.skip("NETSLUICE_SHARED does not name the folder of labs and corpora")
    return SHARED


@pytest.fixture(scope="session")
def frr(shared):
    """Two real FRR routers, r1 and r2, shared by all tests: leave them as you found them."""
    if not shutil.which("vtysh"):
        pytest.skip("FRR is not installed")
    with real_lab(shared / "labs/frr-lab.sh") as lab:
        routers = {name: ssh_device("frr", lab.port, name, lab.password) for name in ("r1", "r2")}
        lab.testbed = write_testbed(lab.folder / "testbed.yaml", **routers)
        yield lab


@pytest.fixture
def unicon_mock(shared, cleanup):
    """Starts one of unicon's recorded devices behind OpenSSH: `unicon_mock("iosxe", "general_exec", MOCK_KEYS="1")`."""

    def start(os_name, state, **variables):
        program = str(Path(sys.prefix) / "unicon/bin/mock_device_cli")
        script = shared / "labs/mock-device.sh"
        return cleanup.enter_context(real_lab(script, os_name, state, MOCK_DEVICE_CLI=program, **variables))

    return start


@pytest.fixture
def incidents(shared, monkeypatch, env):
    """The benchmark, as a module."""
    if os.geteuid() or not all(map(shutil.which, ["vtysh", "nft", "lldpd"])):
        pytest.skip("a forwarding lab needs root and the packages of scripts/install-labs.sh")
    for name, value in {**env, "NETSLUICE": str(BINARY)}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(shared / "labs")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return importlib.import_module("incidents")
