"""Median seconds for hier_config to parse two IOS configurations and list the lines from one to the other."""

import json
import statistics
import sys
import time

from hier_config import Platform, WorkflowRemediation, get_hconfig

request = json.load(sys.stdin)
times = []
for _ in range(3):
    started = time.perf_counter()
    running, intended = (get_hconfig(Platform.CISCO_IOS, request[side]) for side in ("running", "intended"))
    if not WorkflowRemediation(running, intended).remediation_config.dump_simple():
        raise RuntimeError("no difference was found")
    times.append(time.perf_counter() - started)
print(json.dumps(statistics.median(times)))
