"""A server that stands in for NetBox or Nautobot, with replies that were recorded from the real ones.

To record them again: `NETSLUICE_RECORD=1 pytest -m thorough tests/connections/test_netbox_servers.py`.
"""

import contextlib
import http.client
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

RECORDED = Path(__file__).resolve().parents[1] / "connections/recorded"
KINDS = ["netbox", "nautobot"]
TOKENS = {"netbox": "nbt_0123456789ab.not-a-real-token", "nautobot": "0123456789abcdef-not-a-real-token"}
BAD_TOKENS = {"netbox": "nbt_ba9876543210.a-wrong-token", "nautobot": "a-wrong-token"}
SCHEMES = {"netbox": "Bearer", "nautobot": "Token"}
# The host that a server behind a proxy names in its links.
INTERNAL_HOST = "localhost:9"


@dataclass
class Reply:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


class Replayed(ThreadingHTTPServer):
    """`alter(reply, offset)` may edit a reply, or return another. With `real`, replies are fetched from it and kept."""

    daemon_threads = True

    def __init__(self, kind, real=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.kind, self.real, self.file = kind, real, RECORDED / f"{kind}.json"
        self.replies = {} if real else json.loads(self.file.read_text())
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {f"{kind.upper()}_TOKEN": TOKENS[kind]}
        self.requests = []
        self.alter = lambda reply, offset: None
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def flags(self, query="limit=3"):
        return ["--inventory", f"{self.kind}:{self.url}?{query}"]

    def reply(self, target, authorization):
        is_known = authorization == f"{SCHEMES[self.kind]} {TOKENS[self.kind]}"
        key = target if is_known else "with a bad token"
        if self.real:
            self.replies[key] = self.fetch(target, self.real.authorization if is_known else authorization)
        self.requests.append(target)
        reply = Reply(**json.loads(json.dumps(self.replies[key])))
        return self.alter(reply, int(parse_qs(urlsplit(target).query).get("offset", [0])[0])) or reply

    def fetch(self, target, authorization):
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self.real.url).netloc, timeout=300)) as connection:
            headers = {"Authorization": authorization, "Accept": "application/json", "Host": INTERNAL_HOST}
            connection.request("GET", target, headers=headers)
            answer = connection.getresponse()
            return {"status": answer.status, "body": json.load(answer)}

    def save(self):
        lines = (f"{json.dumps(key)}: {json.dumps(reply)}" for key, reply in self.replies.items())
        self.file.write_text("{\n" + ",\n".join(lines) + "\n}\n")

    def hang(self, *_):
        self.stopping.wait()

    def handle_error(self, *_):
        """A client that gave up is no news."""

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        reply = self.server.reply(self.path, self.headers["Authorization"])
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
