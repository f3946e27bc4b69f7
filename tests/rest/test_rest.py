"""RESTCONF, eAPI, NX-API and XPresso, against the simulator and against a server of Python's."""

import base64
import itertools
import json
import threading
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree import ElementTree

import pytest
from harness import write_testbed
from web import PASSWORD, Web

TOOL = "pyats_rest_request"
INTERFACES = "/restconf/data/ietf-interfaces:interfaces"
LAN = f"{INTERFACES}/interface=GigabitEthernet4"
SNMP = "/restconf/data/Cisco-IOS-XE-native:native/snmp-server"
SAVE = "/restconf/operations/cisco-ia:save-config"
DESCRIPTIONS = "set_policy: {allowed_paths: ['/interfaces/interface[*]/description']}\n"
ANYTHING = (
    "set_policy: {allowed_paths: ['*']}\ncli_policy: {allowed_config: ['*']}\nrest_policy: {allowed_writes: ['* /*']}\n"
)


def ask(method, path, payload=None, device="r1", **more):
    text = payload if payload is None or isinstance(payload, str) else json.dumps(payload)
    return {"device_name": device, "method": method, "api_url": path, "payload": text, **more}


def describe(text, **leaves):
    entry = {"name": "GigabitEthernet4", "description": text, **leaves}
    return ask("PATCH", LAN, {"ietf-interfaces:interface": [entry]})


def eapi(*commands, **params):
    params = {"version": 1, "cmds": commands, **params}
    return ask("POST", "/command-api", {"jsonrpc": "2.0", "method": "runCmds", "params": params, "id": 1})


def ins_api(text, kind="cli_show", **fields):
    message = {"version": "1.0", "type": kind, "chunk": "0", "sid": "1", "input": text, "output_format": "json"}
    return ask("POST", "/ins", {"ins_api": message | fields})


def nx_rpc(*commands, method="cli"):
    calls = [{"jsonrpc": "2.0", "method": method, "params": {"cmd": it, "version": 1}, "id": 1} for it in commands]
    return ask("POST", "/ins", calls)


def running(lab):
    return lab.state("r1")["running_config"]


def written(lab):
    return [line for line in lab.received("r1") if not line.startswith("GET ")]


@pytest.fixture
def start(simulator, agent):
    def run(*faults, platform="iosxe", policy=None):
        flags = itertools.chain.from_iterable(("--fault", fault) for fault in faults)
        lab = simulator("--devices", 1, "--platform", platform, "--https", *flags)
        return lab, agent(testbed=lab.testbed, policy=policy)

    return run


@pytest.fixture
def web(tmp_path, cleanup):
    numbers = itertools.count()

    def run(answer=lambda _: (200, {"ok": True}), **options):
        server = Web(tmp_path / f"web-{next(numbers)}", answer, **options)
        cleanup.callback(server.stop)
        return server

    return run


@pytest.fixture
def reach(tmp_path, agent):
    def run(site, *flags, os_name="iosxe", **options):
        return agent(*flags, testbed=write_testbed(tmp_path / "testbed.yaml", r1=site.device(os_name)), **options)

    return run


def test_a_read_needs_no_policy_and_shows_no_secret(start):
    lab, server = start()
    assert server.ok(TOOL, **ask("get", f"{LAN}/description", device="router-1")) == {
        "status": "completed",
        "device": "router-1",
        "method": "GET",
        "api_url": f"{LAN}/description",
        "status_code": 200,
        "body": {"ietf-interfaces:description": "office LAN"},
    }
    for path in ["/restconf/data", SNMP, f"{SNMP}/community-config", f"{SNMP}/community-config=PlantedCommunity/name"]:
        body = json.dumps(server.ok(TOOL, **ask("GET", path))["body"])
        assert "<secret:" in body and "Planted" not in body, path
    missing = server.fails("PATH_NOT_FOUND", TOOL, **ask("GET", f"{INTERFACES}/interface=nowhere"))
    assert (missing["status_code"], missing["method"], missing["device"]) == (404, "GET", "r1")
    server.fails("SET_POLICY_DENIED", TOOL, **describe("x"))
    server.fails("COMMAND_DENIED", TOOL, **ask("POST", SAVE))
    assert written(lab) == []
    assert "Planted" not in json.dumps(server.audit())


def test_an_edit_is_checkpointed_and_rolls_back(start):
    lab, server = start(policy=ANYTHING)
    before = running(lab)
    report = server.ok(TOOL, **describe("printers"))
    assert (report["status_code"], report["body"], report["guarantee"]) == (204, None, "host")
    assert '+/interface[name=GigabitEthernet4]/description = "printers"' in report["diff"]
    assert " description printers" in running(lab)
    server.ok("pyats_rollback_config", device_name="r1")
    assert running(lab) == before

    loopback = {"ietf-interfaces:interface": [{"name": "Loopback7", "description": "new"}]}
    community = {"Cisco-IOS-XE-snmp:community-config": [{"name": "PlantedAnother", "permission": "ro"}]}
    for request in [
        ask("PUT", f"{INTERFACES}/interface=Loopback7", loopback),
        ask("POST", INTERFACES, loopback),
        ask("DELETE", f"{LAN}/description"),
        ask("DELETE", f"{SNMP}/community-config=PlantedCommunity"),
        ask("POST", SNMP, community),
    ]:
        report = server.ok(TOOL, **request)
        assert report["changed"] and running(lab) != before and "Planted" not in report["diff"]
        server.ok("pyats_rollback_config", device_name="r1")
        assert running(lab) == before
    assert "Planted" not in json.dumps(server.audit())


def test_an_edit_meets_the_set_policy(start):
    lab, server = start(policy=DESCRIPTIONS + f"rest_policy: {{forbidden_writes: ['DELETE {LAN}']}}")
    server.fails("SET_POLICY_DENIED", TOOL, **describe("x", enabled=False))
    server.fails("SET_POLICY_DENIED", TOOL, **describe("x") | {"method": "PUT"})
    server.fails("COMMAND_DENIED", TOOL, **ask("DELETE", f"{LAN}/description"))
    server.fails("COMMAND_DENIED", TOOL, **ask("PUT", "/restconf/data", {"ietf-restconf:data": {}}))
    server.fails("COMMAND_DENIED", TOOL, **ask("POST", "/restconf/data/Cisco-IOS-XE-rpc:reload"))
    server.fails("COMMAND_DENIED", TOOL, **describe("<secret:0123456789ab>"))
    assert "markup" in server.fails("COMMAND_DENIED", TOOL, **describe("%ENV{HOME}"))["message"]
    assert lab.received("r1") == [] and len(server.audit("denied")) == 7
    server.ok(TOOL, **describe("allowed"))


def test_a_failed_edit_is_undone_and_never_sent_again(start):
    lab, server = start("reject-line=refused", policy=ANYTHING)
    before = running(lab)
    refused = server.fails("SET_REJECTED", TOOL, **describe("refused"))
    assert refused["status_code"] == 400 and "Device refused" in refused["message"]
    lab.fault("drop-after=PATCH")
    lost = server.fails("CHANGE_FAILED", TOOL, **describe("unheard"))
    assert (lost["outcome"], lost["retryable"]) == ("restored", False)
    assert running(lab) == before
    assert written(lab) == [f"PATCH {LAN}"] * 3  # The last one puts the old description back.


def test_a_new_entry_whose_reply_is_lost_goes_with_the_defaults_that_the_device_gave_it(start):
    lab, server = start("drop-after=PUT", policy=ANYTHING)
    before, entry = running(lab), {"ietf-interfaces:interface": [{"name": "Loopback7"}]}
    lost = server.fails("CHANGE_FAILED", TOOL, **ask("PUT", f"{INTERFACES}/interface=Loopback7", entry))
    assert (lost["outcome"], running(lab)) == ("restored", before)


def test_an_undo_keeps_someone_elses_edit_and_what_a_read_does_not_show(web, reach):
    port = {"name": "p1", "label": "old", "mtu": 1500, "password": "hidden"}

    def answer(request):
        if request.method == "GET":
            return 200, {"m:port": [port | {"password": "****"}]}
        if request.method == "DELETE":
            del port[request.path.rpartition("/")[2]]
            return 204, b""
        if request.method == "PUT":
            port.clear()
        port.update(json.loads(request.body)["m:port"][0])
        if port["label"] != "new":
            return 204, b""
        port["mtu"] = 9000  # Someone else's edit, made while ours fails halfway.
        return 500, b""

    edit = ask("PATCH", "/restconf/data/m:port=p1", {"m:port": [{"name": "p1", "label": "new", "speed": 10}]})
    assert reach(web(answer), policy=ANYTHING).fails("SET_REJECTED", TOOL, **edit)["outcome"] == "restored"
    assert port == {"name": "p1", "label": "old", "mtu": 9000, "password": "hidden"}


def test_an_edit_is_applied_only_as_far_as_the_next_read_shows(web, reach):
    server = reach(web(lambda it: (200, {"m:port": {"mtu": 1}}) if it.method == "GET" else (204, b"")), policy=ANYTHING)
    ignored = server.fails("SET_REJECTED", TOOL, **ask("PATCH", "/restconf/data/m:port", {"m:port": {"mtu": 2}}))
    assert "/port/mtu did not change" in ignored["message"]
    hidden = server.ok(TOOL, **ask("PATCH", "/restconf/data/m:port", {"m:port": {"password": "Planted-9"}}))
    assert hidden["unverified"] == ["/port/password"]


def test_an_edit_that_displaces_a_forbidden_case_is_undone(web, reach):
    stored = [{"m:port": {"static": {"gateway": "192.0.2.1"}}}]

    def answer(request):
        if request.method == "PATCH":
            stored.append(json.loads(request.body))
        return (200, stored[-1]) if request.method == "GET" else (204, b"")

    server = reach(web(answer), policy="set_policy: {allowed_paths: ['*'], forbidden_paths: ['/port/static']}")
    failure = server.call(TOOL, **ask("PATCH", "/restconf/data/m:port", {"m:port": {"dhcp": {"lease": 1}}}))
    assert (failure["outcome"], len(stored), stored[-1]) == ("restored", 3, stored[0])


@pytest.mark.parametrize("takes_insert", [True, False])
def test_a_deleted_entry_goes_back_to_its_place(web, reach, takes_insert):
    acl = "/restconf/data/m:acl"
    rules = {name: {"seq": name, "action": "drop"} for name in ["a", "b/1", "c/1", "d"]}
    order = list(rules)

    def answer(request):
        url = urlsplit(request.path)
        name, query = unquote(url.path.partition("=")[2]), parse_qs(url.query)
        if request.method == "GET" and url.path == acl:
            return 200, {"m:acl": {"rule": [rules[it] for it in order]}}
        if request.method == "GET":
            return (200, {"m:rule": [rules[name]]}) if name in order else (404, b"")
        if query and not takes_insert:
            return 400, b""
        order[:] = [it for it in order if it != name]
        if query:
            assert query["insert"] == ["before"]
            order.insert(order.index(unquote(query["point"][0].removeprefix("/m:acl/rule="))), name)
        elif request.method == "PUT":
            order.append(name)
        return 204, b""

    server = reach(web(answer), policy=ANYTHING)
    server.ok(TOOL, **ask("DELETE", f"{acl}/rule=b%2F1"))
    report = server.ok("pyats_rollback_config", device_name="r1")
    assert order == (list(rules) if takes_insert else ["a", "c/1", "d", "b/1"])
    assert ("later in its list" in json.dumps(report)) != takes_insert


@pytest.mark.parametrize(
    ("platform", "asked"),
    [("eos", eapi("show version", "show nonsense")), ("nxos", ins_api("show version ; show nonsense"))],
)
def test_a_command_that_fails_inside_status_200_is_an_error(start, platform, asked):
    failure = start(platform=platform)[1].fails("COMMAND_REJECTED", TOOL, **asked)
    assert failure["status_code"] == 200 and "nonsense" in json.dumps(failure["body"])


def test_an_action_that_fails_inside_status_200_is_not_applied(start):
    _, server = start(platform="eos", policy="cli_policy: {allowed_actions: ['clear *']}")
    assert server.fails("COMMAND_REJECTED", TOOL, **eapi("clear nonsense"))["outcome"] == "not_undone"


def test_an_edit_gives_way_to_someone_elses(web, reach):
    versions = itertools.count()

    def answer(request):
        version = next(versions)
        return (200, {"m:name": f"v{version}"}, {"ETag": f'"{version}"'}) if request.method == "GET" else (412, b"")

    site = web(answer)
    stale = reach(site, policy=ANYTHING).fails("STALE_PLAN", TOOL, **ask("PUT", "/restconf/data/m:name", {"name": "x"}))
    assert stale["outcome"] == "unchanged"
    # The checkpoint is read anew once the guard has looked, and the write must rest on that reading.
    sent = [(it.method, it.headers["If-Match"]) for it in site.requests]
    assert sent == [("GET", None), ("GET", None), ("PUT", '"1"')]


def test_an_edit_in_xml_is_restored_in_xml(web, reach):
    stored = ['<port xmlns="urn:m"><name>p1</name><label>old</label></port>']

    def answer(request):
        if request.method != "GET":
            stored.append(request.body)
        return (200, stored[-1].encode()) if request.method == "GET" else (204, b"")

    site = web(answer)
    server = reach(site, policy=ANYTHING)
    report = server.ok(TOOL, **ask("PUT", "/restconf/data/m:port=p1", stored[0].replace("old", "a &amp; b")))
    assert '/label = "a & b"' in report["diff"]
    server.ok("pyats_rollback_config", device_name="r1")
    assert len(stored) == 3 and stored[-1] == stored[0]
    assert {it.headers["Content-Type"] for it in site.requests if it.body} == {"application/yang-data+xml"}


def test_an_operation_has_its_own_list_and_no_guarantee(start):
    lab, server = start(policy=f"{DESCRIPTIONS}rest_policy: {{allowed_writes: ['POST {SAVE}']}}")
    server.ok(TOOL, **describe("kept"))
    server.fails("COMMAND_DENIED", TOOL, **ask("POST", "/restconf/operations/cisco-ia:reload"))
    assert server.ok(TOOL, **ask("POST", SAVE))["guarantee"] == "none"
    assert " description kept" in lab.state("r1")["startup_config"]
    lab.fault("drop-after=POST")
    server.fails("OUTCOME_UNKNOWN", TOOL, **ask("POST", SAVE))
    assert written(lab).count(f"POST {SAVE}") == 2


def test_every_write_waits_for_approval(simulator, agent, netsluice):
    lab = simulator("--devices", 1, "--https")
    policy = ANYTHING + "xpresso_policy: {allowed_writes: ['POST /*']}\nchanges: {approval: required}"
    server = agent("--env-file", lab.folder / "xpresso.env", testbed=lab.testbed, policy=policy)
    plans = [
        server.fails("APPROVAL_REQUIRED", TOOL, **describe("approved")),
        server.fails("APPROVAL_REQUIRED", TOOL, **ask("POST", SAVE)),
        server.fails("APPROVAL_REQUIRED", "pyats_xpresso_request", method="POST", path="/api/v2/requests", payload={}),
    ]
    assert written(lab) == []
    secret = "the approver's secret"
    netsluice("approve", "--set-secret", stdin=secret)
    for plan, shown, status in zip(
        plans, ['description = "approved"', SAVE, "/api/v2/requests"], [204, 200, 201], strict=True
    ):
        assert shown in netsluice("approve", plan["plan_id"], stdin=secret).stdout
        assert server.ok("apply_change", plan_id=plan["plan_id"])["results"][0]["status_code"] == status
    assert " description approved" in lab.state("r1")["startup_config"]


def test_eapi_carries_show_commands_and_nothing_else(start):
    lab, server = start(platform="eos", policy=ANYTHING)
    results = server.ok(TOOL, **eapi("enable", {"cmd": "show hostname", "revision": 1}))["body"]["result"]
    assert results[1]["hostname"] == "r1"
    config = server.ok(TOOL, **eapi("show running-config", format="text"))["body"]["result"][0]["output"]
    assert "hostname r1" in config and "Planted" not in config

    sent = lab.received("r1")
    positional = {"jsonrpc": "2.0", "method": "runCmds", "params": [1, ["reload now"]], "id": 1}
    for request in [
        eapi("show version", "reload now"),
        eapi("enable", "configure", "hostname other"),
        eapi({"cmd": "bash timeout 5 id"}),
        eapi("show version\nreload"),
        eapi("show running-config | include secret", format="text"),
        eapi("show version > flash:x"),
        eapi("show version", expandAliases=True),
        eapi({"cmd": "show version", "input": "y"}),
        ask("POST", "/command-api", positional),
        eapi("reload") | {"api_url": "/%63ommand-api/"},
        eapi("show version") | {"method": "PUT"},
        ask("POST", "/command-api", {"cmds": ["reload"]}),
    ]:
        server.fails("COMMAND_DENIED", TOOL, **request)
    server.fails("INVALID_ARGUMENT", TOOL, **ask("POST", "/command-api", "reload"))
    assert lab.received("r1") == sent


def test_a_listed_action_in_a_body_is_a_write(start):
    lab, server = start(platform="eos", policy="cli_policy: {allowed_actions: ['clear counters *']}")
    assert server.ok(TOOL, **eapi("clear counters Ethernet1"))["guarantee"] == "none"
    assert "clear counters Ethernet1" in lab.received("r1")
    assert "clear counters" in server.audit("write")[0]["line"]


def test_nxapi_carries_show_commands_and_nothing_else(start):
    lab, server = start(platform="nxos")
    outputs = server.ok(TOOL, **ins_api("sh ver ; show interface"))["body"]["ins_api"]["outputs"]["output"]
    assert [(it["input"], it["code"]) for it in outputs] == [("show version", "200"), ("show interface", "200")]
    config = server.ok(TOOL, **nx_rpc("show running-config", method="cli_ascii"))["body"]["result"]["msg"]
    assert "hostname r1" in config and "Planted" not in config

    sent = lab.received("r1")
    for request in [
        ins_api("show version ;reload"),
        ins_api("show version;reload"),
        ins_api("hostname other", "cli_conf"),
        ins_api("show version", "bash"),
        ins_api("show running-config", chunk="1"),
        nx_rpc("show version", "hostname other"),
        nx_rpc("show version ; reload"),
        ask("POST", "/ins", "<ins_api><type>cli_show</type><input>show version &#59;re<!---->load</input></ins_api>"),
        ask("POST", "/ins", "<ins_api><type>cli_show</type><type>bash</type><input>show version</input></ins_api>"),
    ]:
        server.fails("COMMAND_DENIED", TOOL, **request)
    assert lab.received("r1") == sent


def test_the_device_gets_the_body_that_was_judged(web, reach):
    site = web(lambda _: (200, b"<ins_api><body>snmp-server community PlantedWord ro\n</body></ins_api>"))
    server = reach(site, os_name="nxos")
    xml = "<?xml version='1.0'?>\r\n<ins_api>\r\n <type>cli_show_ascii</type><input>sh run</input>\r\n</ins_api>"
    assert "Planted" not in server.ok(TOOL, **ask("POST", "/ins", xml, content_type="text/plain"))["body"]
    server.ok(
        TOOL, **ask("POST", "/ins", '{"ins_api": {"type": "cli_show", "input": "reload", "input": "show clock"}}')
    )
    as_xml, as_json = site.requests
    assert as_xml.headers["Content-Type"] == "application/xml"
    assert ElementTree.fromstring(as_xml.body).findtext("input") == "show running-config"
    assert "reload" not in as_json.body


@pytest.mark.parametrize(
    ("os_name", "path"),
    [("junos", "/rpc/request-reboot"), ("panos", "/api/?type=op&cmd=x"), ("apic", "/level/15/exec/reload/CR")],
)
def test_a_get_that_would_run_a_command_is_refused(web, reach, os_name, path):
    site = web()
    server = reach(site, os_name=os_name, policy=ANYTHING)
    server.fails("COMMAND_DENIED", TOOL, **ask("GET", path))
    server.fails("COMMAND_DENIED", TOOL, **eapi("show version"))
    server.ok(TOOL, **ask("GET", "/rpc/get-software-information" if os_name == "junos" else "/restapi/objects"))
    assert len(site.requests) == 1


def test_a_request_stays_on_its_origin(web, reach):
    other = web()
    moves = {"/away": f"{other.url}/x", "/near": "/there", "/loop": "/loop", "/act": "/level/15/exec/reload"}
    site = web(lambda it: (307, b"", {"Location": moves[it.path]}) if it.path in moves else (200, it.path))
    proxies = dict.fromkeys(["HTTPS_PROXY", "https_proxy", "ALL_PROXY"], other.url)
    server = reach(site, policy=ANYTHING, SSL_CERT_FILE=str(other.certificate), **proxies)
    assert server.ok(TOOL, **ask("GET", "/near"))["body"] == "/there"
    for method, path in [("GET", "/away"), ("POST", "/away"), ("POST", "/near"), ("GET", "/loop")]:
        server.fails("PROTOCOL_ERROR", TOOL, **ask(method, path))
    server.fails("COMMAND_DENIED", TOOL, **ask("GET", "/act"))

    sent, host = len(site.requests), other.url.removeprefix("https://")
    for path in [f"@{host}/x", f"//{host}/x", f"{other.url}/x", f"/\\{host}", "/restconf/%2e%2e/x", "/x?_method=PUT"]:
        server.fails("COMMAND_DENIED", TOOL, **ask("GET", path))
    for name in ["Host", "authorization", "X-HTTP-Method-Override", "Content-Length", "Range"]:
        server.fails("COMMAND_DENIED", TOOL, **ask("GET", "/x", headers={name: "1"}))
    assert len(site.requests) == sent and other.requests == []
    assert [it.path for it in site.requests].count("/there") == 1


def test_the_host_adds_credentials_and_headers_last_one_call(web, reach):
    site = web(lambda request: (200, {"echo": f"{request.headers['Authorization']} {PASSWORD}"}))
    server = reach(site)
    body = server.ok(TOOL, **ask("GET", "/restconf/data", headers={"X-Trace": "7"}, content_type="xml"))["body"]
    server.ok(TOOL, **ask("GET", "/restconf/data"))
    first, second = site.requests
    pair = base64.b64encode(f"api:{PASSWORD}".encode()).decode()
    assert first.headers["Authorization"] == f"Basic {pair}"
    assert pair not in body["echo"] and PASSWORD not in body["echo"]
    assert (first.headers["X-Trace"], first.headers["Accept"]) == ("7", "application/yang-data+xml")
    assert (second.headers["X-Trace"], second.headers["Accept"]) == (None, "application/yang-data+json")
    assert first.port == second.port


def test_tls_is_verified_unless_the_testbed_says_otherwise(web, agent, tmp_path):
    site, misnamed = web(), web(name="DNS:elsewhere.example")
    devices = {
        "unknown": site.device(verify=True),
        "other_ca": site.device(verify=str(misnamed.certificate)),
        "misnamed": misnamed.device(),
        "no_file": site.device(verify="absent.pem"),
        "unchecked": site.device(verify=False),
    }
    server = agent(testbed=write_testbed(tmp_path / "testbed.yaml", **devices))
    for name in ["unknown", "other_ca", "misnamed"]:
        assert "certificate" in server.fails("PROTOCOL_ERROR", TOOL, **ask("GET", "/x", device=name))["message"]
    assert "absent.pem" in server.fails("INVENTORY_ERROR", TOOL, **ask("GET", "/x", device="no_file"))["message"]
    assert site.requests == misnamed.requests == []
    server.ok(TOOL, **ask("GET", "/x", device="unchecked"))


def test_a_jump_host_carries_the_request(start):
    lab, server = start("behind-bastion")
    server.ok(TOOL, **ask("GET", LAN))
    assert lab.state("bastion")["logins"] == 1
    lab.control(op="drop_connections", device="r1")
    server.ok(TOOL, **ask("GET", LAN))
    lab.fault("redirect=http://127.0.0.1:1/")
    assert server.fails("PROTOCOL_ERROR", TOOL, **ask("GET", LAN))["status_code"] == 307


def test_a_refused_password_is_not_tried_again(start):
    lab, server = start("reject-login")
    server.fails("AUTH_FAILED", TOOL, **ask("GET", LAN))
    server.fails("AUTH_LOCKOUT", TOOL, **ask("GET", LAN))
    assert lab.state("r1")["failed_logins"] == 1


def test_an_answer_that_ends_by_closing_must_be_whole(web, reach):
    bodies = {"/whole": b'{"a": 1}', "/cut": b'{"a": '}
    server = reach(web(lambda request: (200, bodies[request.path], {"Connection": "close"})))
    assert server.ok(TOOL, **ask("GET", "/whole"))["body"] == {"a": 1}
    server.fails("DEVICE_UNREACHABLE", TOOL, **ask("GET", "/cut"))


def test_an_edit_that_cuts_access_is_reported_as_unknown(start):
    _, server = start(policy=ANYTHING)
    shut = ask("PUT", f"{INTERFACES}/interface=GigabitEthernet1/enabled", {"ietf-interfaces:enabled": False})
    assert server.fails("OUTCOME_UNKNOWN", TOOL, **shut)["checkpoint_id"]


def test_limits_of_size_time_and_rate(web, reach):
    released = threading.Event()
    answers = {
        "/huge": lambda: (200, bytes(33 << 20)),
        "/slow": lambda: released.wait(60) and None,
        "/latin": lambda: (200, b"M\xfcnchen"),
        "/gone": lambda: None,
    }
    server = reach(web(lambda request: answers[request.path]()), "--max-rpcs-per-minute", 9)
    server.fails("LIMIT_EXCEEDED", TOOL, **ask("GET", "/huge"))
    server.fails("LIMIT_EXCEEDED", TOOL, **ask("POST", "/x", "x" * (1 << 20 | 1)))
    server.fails("TIMEOUT", TOOL, **ask("GET", "/slow", timeout=1))
    released.set()
    assert server.ok(TOOL, **ask("GET", "/latin"))["invalid_utf8_replaced"]
    codes = [server.call(TOOL, **ask("GET", "/gone"))["error_code"] for _ in range(6)]
    assert codes == ["DEVICE_UNREACHABLE"] * 5 + ["CIRCUIT_BREAKER_OPEN"]

    server = reach(web(), "--max-rpcs-per-minute", 2, os_name="eos")
    server.ok(TOOL, **eapi("show version", "show clock"))
    server.fails("RATE_LIMITED", TOOL, **ask("GET", "/x"))


def test_xpresso_gets_its_token_and_keeps_it(web, agent):
    token, tool = "Planted-token-6", "pyats_xpresso_request"
    site = web(lambda it: (404 if "absent" in it.path else 200, {"said": f"hello {token}"}))
    assert tool not in agent().tools()
    settings = {"XPRESSO_URL": f"{site.url}/base//", "XPRESSO_API_TOKEN": token, "XPRESSO_CA_FILE": site.certificate}
    assert "XPRESSO_GROUP" in agent(**settings).fails("UNSUPPORTED", tool, method="GET", path="/x")["message"]

    server = agent(
        policy="xpresso_policy: {allowed_writes: ['POST /api/v2/requests']}", XPRESSO_GROUP="lab", **settings
    )
    answer = server.ok(tool, method="get", path="api/v2/testbeds", params={"limit": 5, "name": "a&b"})
    assert (answer["url"], answer["status_code"]) == (f"{site.url}/base/api/v2/testbeds", 200)
    assert token not in json.dumps(answer)
    assert server.ok(tool, method="GET", path="/absent")["status_code"] == 404
    assert server.ok(tool, method="POST", path="/api/v2/requests", payload={"job": 1})["guarantee"] == "none"
    server.fails("COMMAND_DENIED", tool, method="DELETE", path="/api/v2/requests")
    server.fails("INVALID_ARGUMENT", tool, method="TRACE", path="/x")
    server.fails("INVALID_ARGUMENT", tool, method="GET", path=" ")

    listed, _, posted = site.requests
    assert listed.path == "/base/api/v2/testbeds?limit=5&name=a%26b"
    assert (listed.headers["Authorization"], listed.headers["Group"]) == (f"Jwt {token}", "lab")
    assert (posted.headers["Content-Type"], json.loads(posted.body)) == ("application/json", {"job": 1})
    assert token not in json.dumps(server.audit())


def test_the_demo_has_restconf(agent):
    assert agent("--demo").ok(TOOL, **describe("demo"))["changed"]
