"""Devices that are found through a real NetBox and a real Nautobot, with their password in a real Vault."""

import json
import os

import pytest
import sources_of_truth
from harness import wait_until, write_testbed
from replayed_sources import BAD_TOKENS, KINDS, Replayed

pytestmark = pytest.mark.thorough

# Name, site, address and status. All addresses are this machine's.
DEVICES = [
    ("r1", "ams", "127.0.0.1/32", "active"),
    ("r2", "lon", "127.0.0.2/32", "active"),
    ("six", "lon", "::1/128", "active"),
    ("localhost", "lon", None, "active"),
    (None, "lon", "127.0.0.4/32", "active"),
    ("twin", "ams", "127.0.0.5/32", "active"),
    ("twin", "lon", "127.0.0.6/32", "active"),
    ("future", "ams", "127.0.0.7/32", "planned"),
]
ACTIVE = {"r1", "r2", "six", "localhost", "twin"}


def fill_netbox(api):
    def add(path, name, **more):
        return api("POST", path, {"name": name, "slug": name.lower().replace(" ", "-"), **more})["id"]

    sites = {name: add("dcim/sites/", name.upper()) for name in ("ams", "lon")}
    maker, tag = add("dcim/manufacturers/", "Cisco"), add("extras/tags/", "Core")
    model = api("POST", "dcim/device-types/", {"manufacturer": maker, "model": "C8000V", "slug": "c8000v"})["id"]
    common = {
        "device_type": model,
        "role": add("dcim/device-roles/", "Edge"),
        "platform": add("dcim/platforms/", "Cisco IOS XE"),
    }
    for name, site, address, status in DEVICES:
        fields = {"name": name, "site": sites[site], "status": status, "tags": [tag] * (name == "r1")}
        device = api("POST", "dcim/devices/", common | fields)["id"]
        if address:
            port = api("POST", "dcim/interfaces/", {"device": device, "name": "mgmt0", "type": "virtual"})["id"]
            owner = {"assigned_object_type": "dcim.interface", "assigned_object_id": port}
            ip = api("POST", "ipam/ip-addresses/", {"address": address, **owner})["id"]
            api("PATCH", f"dcim/devices/{device}/", {"primary_ip6" if ":" in address else "primary_ip4": ip})


def fill_nautobot(api):
    def add(path, **fields):
        return api("POST", path, fields)["id"]

    for_devices, active = {"content_types": ["dcim.device"]}, {"status": {"name": "Active"}}
    kind = add("dcim/location-types/", name="Site", **for_devices)
    sites = {name: add("dcim/locations/", name=name, location_type=kind, **active) for name in ("ams", "lon")}
    tag, space = add("extras/tags/", name="core", **for_devices), {"namespace": {"name": "Global"}}
    common = {
        "device_type": add("dcim/device-types/", manufacturer=add("dcim/manufacturers/", name="Cisco"), model="C8000V"),
        "role": add("extras/roles/", name="edge", **for_devices),
        "platform": add("dcim/platforms/", name="Our routers", network_driver="cisco_xe"),
    }
    for prefix in ("127.0.0.0/24", "::/64"):
        add("ipam/prefixes/", prefix=prefix, **space, **active)
    for name, site, address, status in DEVICES:
        fields = {
            "name": name,
            "location": sites[site],
            "status": {"name": status.title()},
            "tags": [tag] * (name == "r1"),
        }
        device = add("dcim/devices/", **common, **fields)
        if address:
            port = add("dcim/interfaces/", device=device, name="mgmt0", type="virtual", **active)
            ip = add("ipam/ip-addresses/", address=address, **space, **active)
            add("ipam/ip-address-to-interface/", ip_address=ip, interface=port)
            api("PATCH", f"dcim/devices/{device}/", {"primary_ip6" if ":" in address else "primary_ip4": ip})


@pytest.fixture(scope="module", params=KINDS)
def server(request, shared):
    if lacking := sources_of_truth.missing():
        pytest.skip(f"NetBox and Nautobot need {lacking}")
    with sources_of_truth.serving(request.param) as server:
        {"netbox": fill_netbox, "nautobot": fill_nautobot}[server.kind](server.api)
        yield server


def start(agent, server, query, *flags, **options):
    options[f"{server.kind.upper()}_TOKEN"] = server.token
    client = agent("--inventory", f"{server.kind}:{server.url}?{query}", "--inventory-timeout", "3m", *flags, **options)
    wait_until(lambda: "not sent its list yet" not in str(client.call("pyats_list_devices")), "the first listing")
    return client


def test_a_device_is_found_and_read_with_its_password_from_vault(server, vault, simulator, agent, tmp_path):
    entry = simulator("--devices", 1).devices()["r1"]
    login = entry["credentials"]["default"]
    vault.put("net/routers", password=login["password"])
    testbed = write_testbed(
        tmp_path / "ports.yaml", r1={"connections": {"cli": {"port": entry["connections"]["cli"]["port"]}}}
    )
    variables = {"NETSLUICE_USERNAME": login["username"], "NETSLUICE_PASSWORD": "%VAULT{secret/net/routers#password}"}
    client = start(agent, server, "limit=3", testbed=testbed, **vault.env, **variables)

    assert set(client.ok("pyats_list_devices")["devices"]) == ACTIVE
    shown = client.ok("pyats_run_show_command", device_name="r1", command="show version")
    assert shown["output"]["version"]["hostname"] == "r1"
    rows = client.ok("query_network", sql="select device, site, role from devices", device_names=["site=ams,tag=core"])[
        "rows"
    ]
    assert rows == [["r1", "ams", "edge"]]


def test_filters_are_passed_on_and_none_is_ignored_in_silence(server, agent):
    def listed(query):
        result = start(agent, server, query).call("pyats_list_devices")
        return set(result["devices"]) if "devices" in result else str(result)

    site, tag, planned = ("site", "tag", "planned") if server.kind == "netbox" else ("location", "tags", "Planned")
    assert listed(f"{site}=ams") == {"r1", "twin"}
    assert listed(f"{tag}=core&role=edge&name=r1") == {"r1"}
    assert listed(f"status={planned}") == {"future"}
    assert listed("has_primary_ip=true") == ACTIVE - {"localhost"}
    console = "console_ports" if server.kind == "netbox" else "has_console_ports"
    # Each of these is known, and leaves out nothing.
    assert listed(f"name__n=absent&name__nic=absent&{console}=false") == ACTIVE
    for key in ("platform", "tenant", "role", site):
        assert "400" in listed(f"{key}=absent")
    for query in ("stie=ams", "name__icc=r", "cf_absent=1"):
        assert "check" in listed(query)
    if server.kind == "netbox":
        assert "true or false" in listed("has_primary_ip=yes")


def test_the_recorded_replies_are_what_the_server_still_says(server, netsluice, cleanup):
    recorder = Replayed(server.kind, real=server)
    cleanup.callback(recorder.stop)

    def checks(source):
        bad_token = dict.fromkeys(source.env, BAD_TOKENS[source.kind])
        cases = [("limit=3", source.env), ("stie=ams", source.env), ("name=absent", source.env), ("limit=2", bad_token)]
        for query, variables in cases:
            printed = netsluice("check", *source.flags(query), "--inventory-timeout", "3m", **variables).stdout
            # Nautobot's ids are random, and so is the order of its devices.
            details = (it["detail"].replace(source.url, "").split("(id")[0] for it in json.loads(printed))
            yield sorted(details)

    live = list(checks(recorder))
    assert "5 devices" in live[0]
    if os.environ.get("NETSLUICE_RECORD"):
        recorder.save()
    replayed = Replayed(server.kind)
    cleanup.callback(replayed.stop)
    assert list(checks(replayed)) == live
