"""Seconds that Splice takes to build a folder's catalog, imports aside."""

import json
import sys
import time

from splice.catalog import build_catalog

folder = json.load(sys.stdin)
started = time.perf_counter()
build_catalog(folder)
print(time.perf_counter() - started)
