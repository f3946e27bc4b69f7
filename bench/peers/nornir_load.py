"""Loads a Nornir inventory, and prints how many hosts have an address, a platform and a login."""

import json
import sys

from nornir import InitNornir

hosts = InitNornir(json.load(sys.stdin), logging={"enabled": False}).inventory.hosts.values()
print(sum(bool(host.hostname and host.platform and host.username and host.password) for host in hosts))
