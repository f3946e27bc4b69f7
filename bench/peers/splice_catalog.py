"""Seconds that Splice takes to build a folder's catalog, imports aside, and to search it."""

import json
import statistics
import sys
import time

from splice.catalog import build_catalog
from splice.path_index import PathIndex, build_path_entries

request = json.load(sys.stdin)
started = time.perf_counter()
catalog = build_catalog(request["folder"])
built = time.perf_counter() - started

index = PathIndex(build_path_entries({entry["path"]: entry for entry in catalog}))
index.build()
searches = []
for query in request["queries"]:
    started = time.perf_counter()
    index.search(query, top_k=10)
    searches.append(time.perf_counter() - started)
print(json.dumps({"catalog": built, "search": statistics.median(searches)}))
