"""Drives the built binary as its users do."""

import contextlib
import http.client
import itertools
import json
import os
import re
import select
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path
from types import MappingProxyType, SimpleNamespace

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("NETSLUICE_BINARY", ROOT / "target/debug/netsluice"))
SHARED = Path(os.environ.get("NETSLUICE_SHARED", ROOT.parent / "shared"))
PACKAGES = Path(sysconfig.get_path("purelib"))
PATIENCE = 180
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "tests", "version": "0"}},
}


def environment(**extra):
    """The caller's environment without its own netsluice settings, and with one compile cache for all tests."""
    own = (
        "PYATS_",
        "XPRESSO_",
        "VAULT_",
        "NETSLUICE_POLICY",
        "NETSLUICE_PLUGINS",
        "NETSLUICE_TOKEN",
        "NETSLUICE_YANG",
        "SSH_AUTH_SOCK",
    )
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    places = {"NETSLUICE_CACHE_DIR": str(ROOT / "target/test-cache"), "NETSLUICE_PYTHON_PACKAGES": str(PACKAGES)}
    return {**inherited, **places, **extra}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_testbed(path, **devices):
    path.write_text(json.dumps({"devices": devices}, indent=2))
    return path


def ssh_device(os_name, port, username, password, **connection):
    return {
        "os": os_name,
        "credentials": {"default": {"username": username, "password": password}},
        "connections": {"cli": {"protocol": "ssh", "ip": "127.0.0.1", "port": port, **connection}},
    }


@contextlib.contextmanager
def real_lab(script, *arguments, **variables):
    if os.geteuid() != 0 or not shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin"):
        pytest.skip("the labs need root and OpenSSH's server")
    port = free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = ["sh", script, folder, str(port), *arguments]
        process = subprocess.Popen(command, env={**os.environ, **variables}, stdin=subprocess.DEVNULL)
        try:
            wait_until(lambda: is_listening(port) or process.poll() is not None, script.name)
            assert process.poll() is None, f"{script.name} did not start"
            yield SimpleNamespace(folder=folder, port=port, password=(folder / "password").read_text().strip())
        finally:
            process.kill()
            process.wait()


class JsonLines:
    """A child process that talks in JSON lines."""

    def __init__(self, arguments, folder, env, program=(BINARY,)):
        self.stderr_path = folder / f"stderr-{time.monotonic_ns()}.log"
        with self.stderr_path.open("wb") as stderr:
            pipe = subprocess.PIPE
            command = [*program, *map(str, arguments)]
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, cwd=folder, env=env)
        self.unread = bytearray()

    def send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self):
        searched = 0
        while (end := self.unread.find(b"\n", searched)) < 0:
            searched = len(self.unread)
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "no answer"
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, f"the process ended: {self.stderr}"
            self.unread += chunk
        line, self.unread = self.unread[:end], self.unread[end + 1 :]
        return json.loads(line)

    @property
    def stderr(self):
        return self.stderr_path.read_text()

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()


class Agent(JsonLines):
    """A minimal MCP client on `netsluice mcp`."""

    def __init__(self, arguments, folder, env, program=(BINARY, "mcp")):
        super().__init__(arguments, folder, env, program)
        self.state = Path(env["NETSLUICE_STATE_DIR"])
        self.ids = itertools.count(1)
        self.answers = {}
        self.notifications = []
        client = {"name": "tests", "version": "0"}
        self.greeting = self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def start(self, method, **params):
        request_id = next(self.ids)
        self.send({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        return request_id

    def finish(self, request_id):
        while request_id not in self.answers:
            message = self.receive()
            if "id" in message:
                self.answers[message["id"]] = message
            else:
                self.notifications.append(message)
        answer = self.answers.pop(request_id)
        if "error" in answer:
            raise RpcError(answer["error"])
        return answer["result"]

    def request(self, method, **params):
        return self.finish(self.start(method, **params))

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list")["tools"]}

    def begin(self, tool, /, **arguments):
        """Starts a call without waiting; pass what this returns to `result`."""
        return self.start("tools/call", name=tool, arguments=arguments)

    def result(self, request_id):
        answer = self.finish(request_id)
        body = json.loads(answer["content"][0]["text"])
        assert answer.get("isError", False) == ("error_code" in body), body
        return body

    def call(self, tool, /, **arguments):
        """The result, whether it is a success or a failure."""
        return self.result(self.begin(tool, **arguments))

    def ok(self, tool, /, **arguments):
        body = self.call(tool, **arguments)
        assert "error_code" not in body, body
        return body

    def fails(self, code, tool, /, **arguments):
        body = self.call(tool, **arguments)
        assert body.get("error_code") == code, body
        return body

    def lacks(self, tool, /, **arguments):
        """The message with which a tool that is not on offer is refused."""
        with pytest.raises(RpcError) as refusal:
            self.call(tool, **arguments)
        assert refusal.value.code == -32602
        return refusal.value.args[0]["message"]

    def audit(self, event=None):
        records = map(json.loads, (self.state / "audit.jsonl").read_text().split("\n")[:-1])
        return [record for record in records if event in (None, record["event"])]


class Simulator(JsonLines):
    """A running `netsluice sim`."""

    def __init__(self, arguments, folder, env):
        folder.mkdir(exist_ok=True)
        super().__init__(["sim", "--control", "--dir", folder, *arguments], folder, env)
        self.folder = folder
        self.testbed = folder / "testbed.yaml"
        wait_until(lambda: self.testbed.exists() or self.process.poll() is not None, "the simulator")
        assert self.testbed.exists(), self.stderr

    def control(self, **request):
        self.send(request)
        answer = self.receive()
        assert answer["ok"], answer
        return answer["result"]

    def state(self, device):
        return self.control(op="state", device=device)

    def received(self, device):
        return self.state(device)["received"]

    def commands(self, device):
        """What it received but for `exit`, since a spare connection logs out after its call has returned."""
        return [line for line in self.received(device) if line != "exit"]

    def fault(self, fault, device=None):
        self.control(op="set_fault", fault=fault, device=device)

    def heal(self):
        self.control(op="clear_fault")

    def devices(self):
        """The testbed's entries, each with the shared credentials filled in."""
        testbed = yaml.safe_load(self.testbed.read_text())
        shared = {"credentials": testbed.get("testbed", {}).get("credentials")}
        return {name: shared | device for name, device in testbed["devices"].items()}


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.code = error["code"]


class HttpServer(JsonLines):
    """A running `netsluice serve`, with a minimal client of the protocol that has no handshake."""

    VERSION = "2026-07-28"
    TOKEN = "the-default-token"
    ACCEPTED = MappingProxyType({"Content_Type": "application/json", "Accept": "application/json, text/event-stream"})

    def __init__(self, arguments, folder, env, program=(BINARY,)):
        arguments = ["serve", "--listen", "127.0.0.1:0", *arguments]
        super().__init__(arguments, folder, {"NETSLUICE_TOKEN": self.TOKEN, **env}, program)
        self.state = Path(env["NETSLUICE_STATE_DIR"])
        wait_until(lambda: '"url"' in self.stderr or self.process.poll() is not None, "the server")
        found = re.search(r'"url":"(https?://127.0.0.1:(\d+)/mcp)"', self.stderr)
        assert found, self.stderr
        self.url, self.port = found[1], int(found[2])

    audit = Agent.audit

    def headers(self, token=TOKEN, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return headers | ({"Authorization": f"Bearer {token}"} if token else {})

    def http(self, method, path, body=None, token=TOKEN, **headers):
        """The status, headers and body of one exchange."""
        headers = self.headers(token, **headers)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read().decode()

    def post(self, body, **headers):
        body = body if isinstance(body, str) else json.dumps(body)
        return self.http("POST", "/mcp", body, **self.ACCEPTED, **headers)

    def envelope(self, method, tasks=False, **params):
        """The body and headers of a request."""
        capabilities = {"extensions": {"io.modelcontextprotocol/tasks": {}}} if tasks else {}
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": self.VERSION,
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        }
        headers = {"MCP_Protocol_Version": self.VERSION, "Mcp_Method": method}
        if name := params.get("name") or params.get("uri") or params.get("taskId"):
            headers["Mcp_Name"] = name
        return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers

    def request(self, method, token=TOKEN, tasks=False, **params):
        body, headers = self.envelope(method, tasks, **params)
        answer = json.loads(self.post(body, token=token, **headers)[2])
        if "error" in answer:
            raise RpcError(answer["error"])
        return answer["result"]

    def call(self, tool, /, token=TOKEN, **arguments):
        return json.loads(self.request("tools/call", token, name=tool, arguments=arguments)["content"][0]["text"])

    def start_task(self, tool, /, token=TOKEN, **arguments):
        return self.request("tools/call", token, tasks=True, name=tool, arguments=arguments)["taskId"]

    def task(self, task_id, token=TOKEN):
        return self.request("tasks/get", token, tasks=True, taskId=task_id)

    def finished_task(self, task_id):
        return wait_until(lambda: (task := self.task(task_id))["status"] != "working" and task, "the task")
