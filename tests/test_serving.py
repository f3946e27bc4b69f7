"""`netsluice serve`: who gets in, and what each identity sees."""

import asyncio
import json
import ssl
import subprocess
import tomllib
import urllib.request

import httpx2
import pytest
from harness import RpcError, wait_until
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

SHOW = "pyats_run_show_command"
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "tests", "version": "0"}},
}


@pytest.mark.parametrize(("mode", "transport"), [("auto", "stateful"), ("legacy", "stateful"), ("legacy", "stateless")])
def test_the_official_python_client_reads_a_device(serve, mode, transport):
    server = serve("--demo", PYATS_MCP_TRANSPORT_MODE=transport)

    async def read():
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {server.TOKEN}"}, timeout=120, trust_env=False)
        async with http, Client(streamable_http_client(server.url, http_client=http), mode=mode) as client:
            reports = []

            async def note(done, total, _message):
                reports.append((done, total))

            arguments = {"device_names": ["r1", "r2"], "command": "show version"}
            result = await client.call_tool("pyats_run_show_command_multi", arguments, progress_callback=note)
            return result, reports, await client.read_resource("netsluice://inventory")

    result, reports, inventory = asyncio.run(read())
    assert json.loads(result.content[0].text)["summary"]["success"] == 2
    assert (1, 2) in reports
    assert json.loads(inventory.contents[0].text)["devices"]["r1"]["os"] == "iosxe"
    assert ("mcp-session-id" in server.post(INITIALIZE)[1]) == (transport == "stateful")


def test_a_request_needs_a_token_and_a_known_host_and_origin(serve):
    server = serve("--allowed-host", "noc.example.net")
    statuses = [
        server.post(INITIALIZE, **headers)[0]
        for headers in (
            {"token": None},
            {"token": "guess"},
            {"Host": "evil.example"},
            {"Origin": "https://evil.example"},
            {"Origin": "null"},
            {"Host": "noc.example.net", "Origin": "https://noc.example.net"},
            {"Origin": "http://localhost:6274"},
        )
    ]
    assert statuses == [401, 401, 403, 403, 403, 200, 200]
    assert (server.http("GET", "/healthz", token=None)[0], server.http("GET", "/metrics", token=None)[0]) == (200, 401)


def test_oversized_and_deeply_nested_bodies_are_refused(serve):
    server = serve()
    assert server.post(" " * (4 * 2**20 + 1))[0] == 413
    assert 400 <= server.post("[" * 100_000)[0] < 500
    assert server.request("tools/list")["tools"]


def test_no_auth_works_on_loopback_only(serve, netsluice):
    assert serve("--no-auth").post(INITIALIZE, token=None)[0] == 200
    refused = netsluice("serve", "--no-auth", "--listen", "0.0.0.0:0")
    assert refused.returncode == 2 and "loopback" in refused.stderr


def test_the_generated_token_is_kept_and_printed_for_each_client(serve, netsluice):
    def printed(client):
        return netsluice("client-config", client).stdout

    server = serve(NETSLUICE_TOKEN="")
    bearer = json.loads(printed("claude-code"))["mcpServers"]["netsluice"]["headers"]["Authorization"]
    assert server.post(INITIALIZE, token=bearer.split()[1])[0] == 200
    assert json.loads(printed("vscode"))["servers"]["netsluice"]["headers"]["Authorization"] == bearer
    assert json.loads(printed("claude-desktop"))["mcpServers"]["netsluice"]["env"]["AUTHORIZATION"] == bearer
    assert tomllib.loads(printed("codex"))["mcp_servers"]["netsluice"]["http_headers"]["Authorization"] == bearer
    assert bearer.split()[1] not in server.stderr


def test_tls(serve, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    server = serve("--tls-cert", certificate, "--tls-key", key)
    https = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), https)
    assert opener.open(server.url.replace("/mcp", "/healthz")).read() == b"ok\n"


def test_a_named_token_is_scoped_audited_and_revocable(serve, netsluice):
    server = serve("--demo")
    token = netsluice("token", "add", "night-shift", "--devices", "r1").stdout.strip()
    assert list(server.call("pyats_list_devices", token)["devices"]) == ["r1"]
    assert server.call(SHOW, token, device_name="r1", command="show clock")["status"] == "completed"
    for name in ("r2", "r22"):
        refusal = server.call(SHOW, token, device_name=name, command="show clock")
        assert refusal["error_code"] == "GRANT_DENIED" and "r3" not in json.dumps(refusal)
    write = server.call("pyats_configure_device", token, device_name="r1", config_commands=["interface Loopback9"])
    assert write["error_code"] == "GRANT_DENIED"
    assert {record["identity"] for record in server.audit("call")} == {"night-shift"}
    assert token not in netsluice("token", "list").stdout

    netsluice("token", "remove", "night-shift")
    assert server.post(INITIALIZE, token=token)[0] == 401


def test_one_identity_sees_nothing_of_another_s(serve, netsluice):
    server = serve("--demo", "--max-result-bytes", 1500)
    other = netsluice("token", "add", "other", "--write").stdout.strip()
    result_id = server.call("pyats_show_running_config", device_name="r1")["result_id"]
    task_id = server.start_task(SHOW, device_name="r1", command="show clock")
    plan_id = server.call("plan_change", device_names=["r1"], config_commands=["interface Loopback9"])["plan_id"]
    session = server.call("connect_device", simulate="openroadm")["device_id"]
    mcp_session = server.post(INITIALIZE)[1]["mcp-session-id"]

    assert server.call("pyats_get_operation_log", other)["log"] == []
    assert server.call("read_result", other, result_id=result_id)["error_code"] == "NOT_FOUND"
    assert server.call("apply_change", other, plan_id=plan_id)["error_code"] == "NOT_FOUND"
    assert server.call("list_devices", other)["devices"] == []
    assert server.call("doctor", other, device_id=session)["error_code"] == "DEVICE_NOT_CONNECTED"
    for method in ("tasks/get", "tasks/cancel"):
        with pytest.raises(RpcError, match="unknown"):
            server.request(method, other, tasks=True, taskId=task_id)
    ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
    assert server.post(ping, token=other, Mcp_Session_Id=mcp_session)[0] == 404
    assert server.call("read_result", result_id=result_id)["status"] == "completed"


def test_a_bad_policy_file_leaves_the_old_policy_in_force(serve):
    def allowed():
        policy = json.loads(server.request("resources/read", uri="netsluice://policy")["contents"][0]["text"])
        return policy["cli_policy"]["allowed_config"]

    server = serve(policy="cli_policy: {allowed_config: ['interface *']}")
    server.policy_path.write_text("cli_policy: {allowed_confg: ['*']}")
    assert "allowed_confg" in wait_until(lambda: server.audit("policy"), "the reload")[0]["message"]
    assert allowed() == ["interface *"]
    server.policy_path.write_text("cli_policy: {allowed_config: ['vlan *']}")
    wait_until(lambda: allowed() == ["vlan *"], "the new policy")


def test_metrics_count_calls_by_tool_and_result(serve):
    server = serve("--demo")
    server.call(SHOW, device_name="r1", command="reload")
    server.call("made_up")
    metrics = server.http("GET", "/metrics")[2]
    assert f'netsluice_calls_total{{tool="{SHOW}",result="COMMAND_DENIED"}} 1\n' in metrics
    assert f'netsluice_call_seconds_bucket{{tool="{SHOW}",le="+Inf"}} 1\n' in metrics
    assert "made_up" not in metrics
