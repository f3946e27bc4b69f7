"""Seeded Ansible and Nornir inventories, in which the same variables are set at many levels."""

import json
import random

import yaml

GROUPS = ["a", "B", "core", "edge", "edge_2", "z9", "site-x"]
PATTERNS = ["r1", "r2", "r[1:3]", "sw[08:11].example.net", "sw09.example.net", "fw-[a:e:2]", "p[:1][x:y]", "q:2201"]
PATTERNS += ["q", "192.0.2.[1:2]", "2001:db8::1", "[2001:db8::2]:2202", "t[1:2]:2203", "r2:2204"]
HOSTS = ["r1", "r2", "r3", "sw09.example.net", "fw-c", "q", "t1", "192.0.2.2"]
ANSIBLE = {"address": "ansible_host", "port": "ansible_port", "username": "ansible_user", "os": "ansible_network_os"}
NORNIR = {"address": "hostname", "port": "port", "username": "username", "os": "platform"}


def some(rng, items, most):
    return rng.sample(items, rng.randint(0, min(most, len(items))))


def values(rng, keys):
    """Each value is new, so that taking it from the wrong level shows."""
    number = rng.randint(1, 60_000)
    made = {"address": f"h{number}.example.net", "port": number, "os": f"os{number}"}
    made["username"] = rng.choice(["u{}", "two words {}", "a=b{}", "dom/u{}"]).format(number)
    made |= {"site": f"s{number}", "role": f"r{number}"}
    return {keys.get(name, name): made[name] for name in some(rng, list(made), 3)}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def dumped(rng, value):
    return yaml.safe_dump(value, sort_keys=False, default_flow_style=rng.choice([False, None]))


def ansible_source(rng, order):
    """For each group its hosts, children and variables. A child comes later in `order`, so there is no cycle."""
    groups = {}
    for name in ["all", *some(rng, order, 6)]:
        own = values(rng, ANSIBLE) | ({"ansible_group_priority": rng.randint(0, 3)} if rng.random() < 0.25 else {})
        groups[name] = {"hosts": {it: values(rng, ANSIBLE) for it in some(rng, PATTERNS, 3)}, "vars": own}
    for name, group in groups.items():
        later = order if name == "all" else order[order.index(name) + 1 :]
        group["children"] = dict.fromkeys(some(rng, [it for it in later if it in groups], 2))
    groups["ungrouped"] = {"hosts": {it: {} for it in ["r1", *some(rng, PATTERNS, 2)]}, "vars": {}, "children": {}}
    return dict(rng.sample(list(groups.items()), len(groups)))


def as_ini(rng, groups):
    def quoted(value, is_needed):
        return rng.choice(['"{}"', "'{}'", *([] if is_needed else ["{}"] * 3)]).format(value)

    sections = []
    for name, group in groups.items():
        hosts = [
            " ".join([host, *(f"{key}={quoted(value, ' ' in str(value))}" for key, value in own.items())])
            + rng.choice(["", "  # note"])
            for host, own in group["hosts"].items()
        ]
        own = [f"{key}{rng.choice(['=', ' = '])}{quoted(value, False)}" for key, value in group["vars"].items()]
        sections += [[f"[{name}]", *hosts], [f"[{name}:children] # note", *group["children"]]]
        sections += [[f"[{name}:vars]", "; note", *own]]
    rng.shuffle(sections)
    return "\n\n".join("\n".join(section) for section in sections) + "\n"


def ansible(seed, folder):
    """Writes an inventory, and returns the file or folder to name."""
    rng = random.Random(seed)
    order, files = rng.sample(GROUPS, len(GROUPS)), rng.sample(["10-a", "2-b", "sub/c", "Z"], rng.choice([1, 1, 3]))
    for name in files:
        ending, groups = rng.choice(["", ".ini", ".yml", ".json"]), ansible_source(rng, order)
        text = {".yml": dumped(rng, groups), ".json": json.dumps(groups)}.get(ending) or as_ini(rng, groups)
        source = folder / (name.replace("/", "-") if len(files) == 1 else name)
        write(source := source.with_name(source.name + ending), text)
    for kind, names in (("group_vars", ["all", "ungrouped", *GROUPS]), ("host_vars", HOSTS)):
        for name in some(rng, names, 5):
            places = [[""], [".yml"], [".yaml", ".yml"], ["/b.yml", "/a", "/c/d.yaml", "/e.txt", ".yml"]]
            for place in rng.choice(places):
                write(folder / kind / (name + place), dumped(rng, values(rng, ANSIBLE)))
    return source if len(files) == 1 else folder


def nornir(seed, folder):
    rng = random.Random(seed)

    def element(groups):
        own = values(rng, NORNIR)
        own["data"] = {key: own.pop(key) for key in ("site", "role") if key in own}
        if rng.random() < 0.3:
            options = {key: it for key, it in values(rng, NORNIR).items() if key in ("hostname", "port", "username")}
            own["connection_options"] = {"netmiko": options}
        return own | ({"groups": some(rng, groups, 3)} if groups else {})

    files = {
        "host_file": {name: element(GROUPS) for name in HOSTS},
        "group_file": {name: element(GROUPS[at + 1 :]) for at, name in enumerate(GROUPS)},
        "defaults_file": element([]),
    }
    for option, content in files.items():
        write(folder / f"inventory/{option}.yml", dumped(rng, content))
    options = {option: f"inventory/{option}.yml" for option in files}
    write(folder / "config.yaml", dumped(rng, {"inventory": {"plugin": "SimpleInventory", "options": options}}))
    return folder / "config.yaml"
