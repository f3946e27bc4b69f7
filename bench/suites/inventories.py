"""Loading an inventory of 10,000 devices.

The devices are made up. Each has its own address and is in one of 100 sites and one of 4 roles, from which it inherits
its platform and login. Each time is that of a whole process. netsluice's is `check --list`, which works out every
connection and prints it; Ansible's is `ansible-inventory --list`; Nornir's is `InitNornir` and a look at each host.
"""

import json
from collections.abc import Iterator
from functools import partial

import yaml

from bench.measure import Row, run, seconds
from bench.rig import Rig, peer_program

DEVICES, SITES = 10_000, 100
PLATFORMS = {"core": "iosxr", "edge": "junos", "leaf": "eos", "access": "ios"}
HOSTS = [
    (f"sw{n}", f"10.{n // 250}.{n % 250}.1", f"site{n % SITES}", list(PLATFORMS)[n // SITES % len(PLATFORMS)])
    for n in range(DEVICES)
]


def ansible_files(rig: Rig) -> dict[str, object]:
    groups: dict[str, dict[str, dict[str, object]]] = {
        "all": {"hosts": {}, "vars": {"ansible_user": "netops", "ansible_password": "example-only"}}
    }
    for name, address, site, role in HOSTS:
        groups.setdefault(site, {"hosts": {}, "vars": {"site": site}})["hosts"][name] = {"ansible_host": address}
        groups.setdefault(role, {"hosts": {}, "vars": {"ansible_network_os": PLATFORMS[role]}})["hosts"][name] = {}

    def settings(values: object) -> list[str]:
        return [f"{key}={value}" for key, value in values.items()] if isinstance(values, dict) else []

    lines = []
    for name, group in groups.items():
        lines += [f"[{name}]", *(" ".join([host, *settings(own)]) for host, own in group["hosts"].items())]
        lines += [f"[{name}:vars]", *settings(group["vars"])]
    return {"INI": rig.file("ansible.ini", "\n".join(lines)), "YAML": rig.file("ansible.yml", yaml.safe_dump(groups))}


def nornir_config(rig: Rig) -> object:
    groups: dict[str, object] = {site: {"data": {"site": site}} for _, _, site, _ in HOSTS}
    groups |= {role: {"platform": platform} for role, platform in PLATFORMS.items()}
    hosts = {name: {"hostname": address, "groups": [site, role]} for name, address, site, role in HOSTS}
    rig.file("hosts.yaml", yaml.safe_dump(hosts))
    rig.file("groups.yaml", yaml.safe_dump(groups))
    rig.file("defaults.yaml", "username: netops\npassword: example-only\n")
    return rig.file("config.yaml", "inventory: {plugin: SimpleInventory}\n")


def rows(rig: Rig) -> Iterator[Row]:
    def ours(source: str) -> float:
        listing = partial(rig.netsluice, "check", "--list", "--inventory", source)
        expect_all(sum(bool(device["os"] and device["username"]) for device in json.loads(listing())))
        return seconds(listing, times=5)

    for form, path in ansible_files(rig).items():
        command = [peer_program("ansible", "ansible-inventory"), "-i", path, "--list"]
        listing = partial(run, command, {**rig.env, "LC_ALL": "C.UTF-8"})
        expect_all(len(json.loads(listing())["_meta"]["hostvars"]))
        yield Row(f"Ansible, {form}", "s", ours(f"ansible:{path}"), "ansible-inventory", seconds(listing), goal=10)
    config = nornir_config(rig)
    load = partial(rig.peer, "nornir", "nornir_load.py", str(config))
    expect_all(load())
    yield Row("Nornir", "s", ours(f"nornir:{config}"), "Nornir", seconds(load, times=3), goal=5)


def expect_all(count: int) -> None:
    if count != DEVICES:
        raise RuntimeError(f"{count} devices were loaded")
