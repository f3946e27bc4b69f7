"""Median seconds for netmiko to read, change and read again, on an open session."""

import difflib
import json
import statistics
import sys
import time

from netmiko import ConnectHandler

request = json.load(sys.stdin)
times = []
# FRR's vtysh has IOS's prompts and modes, and netmiko has no driver of its own for it.
with ConnectHandler(device_type="cisco_ios", host="127.0.0.1", **request["login"]) as session:
    for lines in request["changes"]:
        started = time.perf_counter()
        before = session.send_command("show running-config")
        session.send_config_set(lines)
        after = session.send_command("show running-config")
        if not list(difflib.unified_diff(before.splitlines(), after.splitlines())):
            raise RuntimeError("nothing changed")
        times.append(time.perf_counter() - started)
print(json.dumps(statistics.median(times)))
