"""Replays what a real Vault answered. To record it anew: `python tests/support/recorded_vault.py`."""

import http.server
import json
import shutil
import tempfile
import threading
from pathlib import Path

from real_vault import Vault

RECORDING = Path(__file__).with_suffix(".json")
MOUNT, MOUNTS = "team/net kv", "sys/internal/ui/mounts/"
FIELDS = {"username": "netops", "password": "Old-heron-41"}
# These differ from one run to the next.
VOLATILE = {"request_id", "accessor", "uuid", "created_time", "client_token", "entity_id", "deletion_time"}
VOLATILE |= {"running_plugin_version"}


def record(vault):
    """By situation, the status and the body."""
    mount, replies = MOUNT.replace(" ", "%20"), {}
    vault.write(f"sys/mounts/{mount}", type="kv", options={"version": "2"})
    for name in ("lab", "deleted"):
        vault.put(name, mount, **FIELDS)
    vault.ask("DELETE", f"{mount}/data/deleted")
    role = vault.approle(f'path "{MOUNT}/data/lab" {{ capabilities = ["read"] }}')
    login = {"role_id": role["VAULT_ROLE_ID"], "secret_id": role["VAULT_SECRET_ID"]}
    replies["login"] = vault.ask("POST", "auth/approle/login", login)
    replies["bad login"] = vault.ask("POST", "auth/approle/login", login | {"secret_id": "wrong"})
    token = replies["login"][1]["auth"]["client_token"]
    replies["mount"] = vault.ask("GET", f"{MOUNTS}{mount}/lab", token=token)
    replies["no mount"] = vault.ask("GET", f"{MOUNTS}other/lab", token=token)
    replies["other engine"] = vault.ask("GET", f"{MOUNTS}cubbyhole/lab")
    replies["value"] = vault.ask("GET", f"{mount}/data/lab", token=token)
    replies["denied"] = vault.ask("GET", f"{mount}/data/denied", token=token)
    replies["missing"] = vault.ask("GET", f"{mount}/data/missing")
    replies["deleted"] = vault.ask("GET", f"{mount}/data/deleted")
    vault.write("auth/token/revoke", token=token)
    replies["dead token"] = vault.ask("GET", f"{mount}/data/lab", token=token)
    vault.ask("PUT", "sys/seal")
    replies["sealed"] = vault.ask("GET", f"{mount}/data/lab")

    def steady(fields):
        return {name: f"recorded-{name}" if name in VOLATILE and value else value for name, value in fields.items()}

    return json.loads(json.dumps(replies), object_hook=steady)


class RecordedVault(http.server.ThreadingHTTPServer):
    """The last step of a path names the situation; any other has `fields`. `script` comes before all that."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Replay)
        self.fields, self.script, self.requests = dict(FIELDS), [], []
        self.env = {"VAULT_ADDR": f"http://127.0.0.1:{self.server_port}", "VAULT_TOKEN": "hvs.the-operators"}
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def reads(self):
        return [path for path, _ in self.requests if "/data/" in path]

    def stop(self):
        self.shutdown()
        self.server_close()


class Replay(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, self.headers))
        replies, path = json.loads(RECORDING.read_text()), self.path.removeprefix("/v1/")
        replies["value"][1]["data"]["data"] = self.server.fields
        if self.server.script:
            situation = self.server.script.pop(0)
        elif path.startswith(MOUNTS):
            situation = {"team": "mount", "cubbyhole": "other engine"}.get(path.split("/")[4], "no mount")
        else:
            situation = path.rpartition("/")[2]
        status, body = replies.get(situation, replies["value"])
        text = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text)

    do_POST = do_GET

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        server = Vault(shutil.which("vault"), Path(folder) / "vault")
        try:
            lines = [f"{json.dumps(name)}: {json.dumps(reply)}" for name, reply in record(server).items()]
            RECORDING.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        finally:
            server.stop()
