"""netsluice reads from an inventory what Ansible and Nornir do."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import inventory_peers
import pytest
import random_inventories
from harness import ROOT

PEERS = ["ansible-core==2.19.15", "nornir==3.6.0"]
# Digests of the peers' own answers for the first seeds. The thorough test keeps them true.
RECORDED = Path(__file__).with_name("recorded") / "inventory_peers.json"
QUICK_SEEDS = 10


def read(netsluice, source):
    listed = netsluice("check", "--list", "--inventory", source)
    assert listed.returncode == 0, listed.stdout + listed.stderr
    keys = ["address", "port", "os", "username", "site", "role"]
    return {
        device["name"]: {key: device[key] for key in keys} | {"tags": ",".join(sorted(device["tags"].split(",")))}
        for device in json.loads(listed.stdout)
    }


def digest(devices):
    return hashlib.sha256(json.dumps(devices, sort_keys=True).encode()).hexdigest()[:16]


@pytest.fixture(scope="session")
def peers_python():
    folder = Path(os.environ.get("NETSLUICE_INVENTORY_PEERS", ROOT / "target/inventory-peers"))
    if not (folder / "bin/ansible-inventory").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *PEERS], check=True)
    return folder / "bin/python"


@pytest.mark.parametrize("kind", ["ansible", "nornir"])
def test_random_inventories_give_what_was_recorded_of_the_peers(netsluice, tmp_path, kind):
    sources = [getattr(random_inventories, kind)(seed, tmp_path / str(seed)) for seed in range(QUICK_SEEDS)]
    found = [digest(read(netsluice, f"{kind}:{source}")) for source in sources]
    assert found == json.loads(RECORDED.read_text())[kind]


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("kind", ["ansible", "nornir"])
def test_random_inventories_equal_the_peers(netsluice, peers_python, tmp_path, kind, seed):
    source = getattr(random_inventories, kind)(seed, tmp_path / "inventory")
    command = [peers_python, inventory_peers.__file__, kind, source]
    theirs = json.loads(subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout)
    assert read(netsluice, f"{kind}:{source}") == theirs
    assert seed >= QUICK_SEEDS or digest(theirs) == json.loads(RECORDED.read_text())[kind][seed]


def test_the_corpus_gives_its_expected_devices(netsluice, shared, tmp_path):
    folder = shared / "corpus/inventories"
    for source, expected in json.loads((folder / "expected.json").read_text()).items():
        kind, path = source.split(":", 1)
        # The peers give each platform's name as it is written, so it goes through a plain table.
        rows = [",".join(str(value or "") for value in device.values()) for device in expected]
        (tmp_path / "expected.csv").write_text("\n".join([",".join(expected[0]), *rows]))
        oses = {name: device["os"] for name, device in read(netsluice, "csv:expected.csv").items()}
        found = read(netsluice, f"{kind}:{folder / path}")
        assert {name: (it["address"], int(it["port"]), it["username"], it["os"]) for name, it in found.items()} == {
            it["name"]: (it["address"], it["port"], it["username"] or "", oses[it["name"]]) for it in expected
        }
