"""What Ansible and Nornir themselves read. Run by a Python that has both: `inventory_peers.py KIND PATH`."""

import json
import os
import subprocess
import sys
from pathlib import Path


def row(name, address, port, os_name, username, site, role, tags):
    texts = {"address": address or name, "port": port or 22, "os": os_name, "username": username}
    texts |= {"site": site, "role": role, "tags": ",".join(sorted(tags))}
    return name, {key: str(value or "") for key, value in texts.items()}


def ansible(path):
    command = [Path(sys.executable).with_name("ansible-inventory"), "-i", path, "--list"]
    env = {**os.environ, "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "1", "LC_ALL": "C.UTF-8"}
    listing = json.loads(subprocess.run(command, env=env, input="", capture_output=True, text=True, check=True).stdout)
    variables = listing.pop("_meta")["hostvars"]

    def members(group):
        own = listing.get(group, {})
        return set(own.get("hosts", [])).union(*map(members, own.get("children", [])))

    groups = {name: members(name) for name in listing if name not in ("all", "ungrouped")}
    keys = ["ansible_host", "ansible_port", "ansible_network_os", "ansible_user", "site", "role"]
    for name in members("all"):
        tags = [group for group, hosts in groups.items() if name in hosts]
        yield row(name, *map(variables.get(name, {}).get, keys), tags)


def nornir(path):
    from nornir import InitNornir

    os.chdir(path.parent)
    for name, host in InitNornir(path.name, logging={"enabled": False}).inventory.hosts.items():
        used, tags = host.get_connection_parameters("netmiko"), [group.name for group in host.extended_groups()]
        yield row(
            name, used.hostname, used.port, host.platform, used.username, host.get("site"), host.get("role"), tags
        )


if __name__ == "__main__":
    print(json.dumps(dict({"ansible": ansible, "nornir": nornir}[sys.argv[1]](Path(sys.argv[2])))))
