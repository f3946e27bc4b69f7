"""HashiCorp's Vault in development mode, on loopback."""

import json
import os
import secrets
import shutil
import socket
import ssl
import subprocess
import urllib.error
import urllib.request

import pytest
from harness import wait_until


class Vault:
    """KV version 2 is mounted at `secret`. `env` is what netsluice needs in order to read it."""

    def __init__(self, program, folder, tls=False):
        folder.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            listen = f"127.0.0.1:{probe.getsockname()[1]}"
        self.address, self.token = f"{'https' if tls else 'http'}://{listen}", f"root-{secrets.token_hex(8)}"
        self.env = {"VAULT_ADDR": self.address, "VAULT_TOKEN": self.token}
        self.ca_file = folder / "vault-ca.pem" if tls else None
        command = [program, "server", "-dev", "-dev-no-store-token", f"-dev-listen-address={listen}"]
        command += [f"-dev-root-token-id={self.token}", *(["-dev-tls", f"-dev-tls-cert-dir={folder}"] if tls else [])]
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env={"HOME": str(folder)})
        try:
            wait_until(lambda: "Root Token" in (folder / "log").read_text(), "Vault's start", 120)
        except BaseException:
            self.stop()
            raise

    def ask(self, method, path, body=None, token=None):
        """The status and the JSON of an answer."""
        data = None if body is None else json.dumps(body).encode()
        headers = {"X-Vault-Token": token or self.token}
        request = urllib.request.Request(f"{self.address}/v1/{path}", data, headers, method=method)
        secure = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.ca_file))
        try:
            answer = urllib.request.build_opener(urllib.request.ProxyHandler({}), secure).open(request, timeout=30)
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            return answer.status, json.loads(answer.read() or "null")

    def write(self, path, /, **body):
        status, answer = self.ask("POST", path, body)
        assert status < 300, answer
        return answer

    def put(self, path, mount="secret", **fields):
        """As `vault kv put -mount=MOUNT PATH FIELD=VALUE`. A new mount refuses writes for a moment."""
        wait_until(lambda: self.ask("POST", f"{mount}/data/{path}", {"data": fields})[0] == 200, "the write", 30)

    def approle(self, policy, **role):
        """The environment of a new role that has this policy."""
        self.ask("POST", "sys/auth/approle", {"type": "approle"})
        self.write("sys/policy/netsluice", policy=policy)
        self.write("auth/approle/role/netsluice", token_policies="netsluice", **role)
        return {
            "VAULT_ADDR": self.address,
            "VAULT_ROLE_ID": self.ask("GET", "auth/approle/role/netsluice/role-id")[1]["data"]["role_id"],
            "VAULT_SECRET_ID": self.write("auth/approle/role/netsluice/secret-id")["data"]["secret_id"],
        }

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def start_vault(tmp_path, cleanup):
    """Starts a real Vault: `start_vault(tls=True)`. NETSLUICE_VAULT names the program, if it is not on the path."""
    program = shutil.which(os.environ.get("NETSLUICE_VAULT", "vault"))
    if not program:
        pytest.skip("Vault is not installed")

    def start(tls=False):
        server = Vault(program, tmp_path / f"vault-{secrets.token_hex(4)}", tls)
        cleanup.callback(server.stop)
        return server

    return start


@pytest.fixture
def vault(start_vault):
    """A real Vault: `vault.put("net/r1", password="x")` gives `%VAULT{secret/net/r1#password}` its value."""
    return start_vault()
