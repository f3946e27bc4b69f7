"""Start a tool call as a task, and poll until it ends. Needs only the standard library.

NETSLUICE_TOKEN=... python tasks_client.py http://127.0.0.1:8080/mcp TOOL '{"device_name": "r1", ...}'
"""

import json
import os
import sys
import time
import urllib.request
from typing import Any

VERSION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}},
}


def request(url: str, method: str, name: str, params: dict[str, Any]) -> Any:
    headers = {
        "Authorization": f"Bearer {os.environ['NETSLUICE_TOKEN']}",
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": VERSION,
        "Mcp-Method": method,
        "Mcp-Name": name,
    }
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, "_meta": META}})
    with urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers)) as response:
        answer = json.load(response)
    if "error" in answer:
        sys.exit(answer["error"]["message"])
    return answer["result"]


def main(url: str, tool: str, arguments: str = "{}") -> None:
    result = request(url, "tools/call", tool, {"name": tool, "arguments": json.loads(arguments)})
    # A tool that contacts no device answers at once. Otherwise the id is all that must be kept:
    # it works from a new connection, and after the server restarts.
    if task_id := result.get("taskId"):
        while (task := request(url, "tasks/get", task_id, {"taskId": task_id}))["status"] == "working":
            print(task["statusMessage"], file=sys.stderr)
            time.sleep(task["pollIntervalMs"] / 1000)
        if task["status"] != "completed":
            sys.exit(task["statusMessage"])
        result = task["result"]
    print(result["content"][0]["text"])
    sys.exit(1 if result.get("isError") else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
