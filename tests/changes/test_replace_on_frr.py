"""`replace` between seeded random configurations of a real FRR router, judged by what vtysh shows.

Each pair is gone through both ways. One way the plan's lines are typed past netsluice, and the router is read after
each. The other way netsluice applies the plan. RANDOM_PAIRS and RANDOM_SEED set the thorough test's count and seed.
"""

import os
import random
import re
import shutil
from collections import Counter
from contextlib import contextmanager

import pytest
from frr_changes import TOPICS, Router, addition, paths_of, random_pieces
from harness import real_lab, ssh_device, write_testbed

POLICY = """
cli_policy: {allowed_config: ["*", "no router *"]}
changes: {guard: off}
"""
# Each batch has a router of its own, since FRR's daemons crash now and then.
BATCH = 20

# For each kind of list, an entry and a line that names one.
LISTS = {
    "ip prefix-list": (r"ip prefix-list (\S+) seq", r"(?:ip address prefix-list|filter-list prefix) (\S+)"),
    "ipv6 prefix-list": (r"ipv6 prefix-list (\S+) seq", r"ipv6 address prefix-list (\S+)"),
    "access-list": (r"access-list (\S+) seq", r"match ip address (\S+)$"),
    "ipv6 access-list": (r"ipv6 access-list (\S+) seq", r"match ipv6 address (\S+)$"),
    "community-list": (r"bgp community-list standard (\S+) seq", r"match community (\S+)"),
    "large-community-list": (r"bgp large-community-list standard (\S+) seq", r"match large-community (\S+)"),
    "as-path": (r"bgp as-path access-list (\S+) seq", r"(?:match as-path|neighbor \S+ filter-list) (\S+)"),
    "route-map": (r"route-map (\S+) (?:permit|deny)", r". route-map (\S+)"),
}

# What the random changes seldom or never do. The lines before `|` lead to one configuration, and the rest to another.
RARE_PAIRS = [
    "ip route 10.1.0.0/16 10.0.1.1 | no ip route 10.1.0.0/16 10.0.1.1; ip route 10.1.0.0/16 blackhole",
    "interface dummy1; no ip ospf passive | interface dummy1; ip ospf passive; ip ospf passive",
    "router ospf; network 10.20.0.0/16 area 1 | router ospf; no network 10.20.0.0/16 area 1;"
    " interface dummy2; ip ospf area 1",
    "interface dummy2; no ip ospf area | router ospf; passive-interface default; interface dummy2; no ip ospf passive",
    "router ospf; area 2 stub; redistribute static; interface dummy2; ip ospf area 2 | no router ospf",
    "router bgp 65001; neighbor 10.0.9.1 remote-as 65010 | router bgp 65001; no neighbor 10.0.9.1 activate",
    "router bgp 65001; neighbor 10.0.9.2 remote-as 65010 | router bgp 65001; no bgp default ipv4-unicast;"
    " neighbor 10.0.9.3 remote-as 65010",
    "router bgp 65001; neighbor dummy1 interface remote-as external | router bgp 65001; no neighbor dummy1;"
    " neighbor FABRIC peer-group; neighbor FABRIC remote-as external; neighbor dummy1 interface peer-group FABRIC",
    "router bgp 65001 vrf red; neighbor 10.0.9.1 remote-as 65010 | no router bgp 65001 vrf red; no router bgp 65001;"
    " router bgp 65002; neighbor 10.0.9.1 remote-as 65010; network 10.1.0.0/16",
]


class DaemonCrashed(Exception):
    pass


def settings(text):
    """FRR shows these headings only while they have lines, or for as long as it likes.

    No line takes `multicast` back to unset, so `no multicast` has to count as that.
    """
    paths = paths_of(text.replace(" Null0", " blackhole"))
    return {path for path in paths if not re.match("address-family|interface|vrf|no multicast", path[-1])}


def lists(text):
    """The lists that have entries, and those that are named."""
    lines, made, named = [path[-1] for path in paths_of(text)], set(), set()
    for kind, (entry, use) in LISTS.items():
        made |= {(kind, found[1]) for line in lines if (found := re.match(entry, line))}
        named |= {(kind, found[1]) for line in lines if (found := re.search(use, line))}
    for path in paths_of(text):
        if found := re.fullmatch(r"neighbor \S+ prefix-list (\S+) (in|out)", path[-1]):
            named.add(("ipv6 prefix-list" if "ipv6" in path[-2] else "ip prefix-list", found[1]))
    return made, named


def unredacted(line, section, router, intended):
    """A plan shows no secret, nor the number of an OSPF key that it removes."""
    opening, is_redacted, _ = line.strip().partition("<secret")
    if not is_redacted:
        return line
    setting = opening.removeprefix("no ")

    def alike(text):
        return {path[-1] for path in paths_of(text) if path[0] == section and path[-1].startswith(setting)}

    if setting == opening:
        return alike(intended).pop()
    [now, wanted] = (
        {it.split(" md5")[0] for it in alike(text)} for text in (router.run("do show running-config"), intended)
    )
    return f"no {min(now - wanted)}"


class CannotBeLoaded(Exception):
    """The router shows a configuration that it would refuse if that were typed."""


class Trial:
    def __init__(self, rng, router, server, counts):
        self.rng, self.router, self.server, self.counts = rng, router, server, counts

    def fault(self, kind, *evidence):
        if self.router.has_lost_a_daemon:
            raise DaemonCrashed
        self.counts[kind] += 1
        self.counts["faults"] += 1
        print(kind, *evidence, flush=True)

    def read(self):
        text = self.router.text()
        if self.router.has_lost_a_daemon:
            raise DaemonCrashed
        return text

    def plan(self, text):
        return self.server.ok("plan_change", device_names=["r1"], replace={"section": "", "lines": [text]})

    def judge(self, intended, *evidence):
        if wrong := settings(self.read()) ^ settings(intended):
            return self.fault("not reached", wrong, "\n   ", *evidence)
        if (again := self.plan(intended))["complies"] != ["r1"]:
            self.fault("does not comply afterwards", again["differences"])

    def type_line_by_line(self, start, intended):
        lines = [line for group in self.plan(intended)["differences"] for line in group["lines"]]
        (old, old_uses), (new, new_uses) = lists(start), lists(intended)
        dangling, section = (old_uses - old) | (new_uses - new), ""
        self.router.run("configure terminal")
        for line in lines:
            section = section if line.startswith(" ") else line
            said = self.router.run(unredacted(line, section, self.router, intended))
            if refusal := re.search("^%(?! OSPF: Reference bandwidth is changed).*", said, re.M):
                self.fault("refused", line, refusal[0])
            if re.search("list|route-map|match", line):
                made, named = lists(self.router.run("do show running-config"))
                if empty := (old & new) - made:
                    self.fault("empty on the way", line, empty)
                if missing := named - made - dangling:
                    self.fault("bound while missing", line, missing)
            self.counts["lines"] += 1
        self.router.run("end")
        self.judge(intended, lines)

    def apply(self, intended):
        plan = self.plan(intended)
        result = self.server.call("apply_change", plan_id=plan["plan_id"]) if plan["differences"] else {}
        if "error_code" in result:
            # A daemon that has crashed is counted as that.
            self.read()
            return self.fault("not applied", result["message"], result.get("unplanned"), plan["differences"])
        self.judge(intended, plan["differences"])

    def drop_what_could_not_be_loaded(self):
        """FRR keeps these lines when the peer or the entry changes its kind, but would refuse them from a file."""
        text = self.read()
        internal = set(re.findall(r"neighbor (\S+) remote-as (?:65001|internal)", text))
        internal |= {peer for peer, group in re.findall(r"neighbor (\S+) peer-group (\S+)", text) if group in internal}
        for *headings, line in paths_of(text):
            words = line.split()
            if words[0] == "on-match" and " deny " in headings[0]:
                self.router.configure(*headings, f"no on-match {words[1]}")
            elif "remove-private-AS" in line and words[1] in internal:
                self.router.configure(*headings, f"no {line}")
        # Two such states cannot be left again.
        text = self.read()
        has_as = set(re.findall(r"neighbor (\S+) remote-as", text))
        members = re.findall(r"neighbor (\S+) peer-group (\S+)", text)
        mixed = {group for peer, group in members if peer in has_as} - has_as
        if internal & set(re.findall(r"neighbor (\S+) remove-private-AS", text)) or any(
            group in mixed and peer not in has_as for peer, group in members
        ):
            raise CannotBeLoaded

    def grown(self):
        for _ in range(25):
            self.router.configure(*addition(self.rng, self.rng.choice([*TOPICS, "neighbours", "lists"]), []).lines)
        self.drop_what_could_not_be_loaded()
        return self.read()

    def pair(self, earlier):
        """Every fourth pair is far apart, and the others by some edits."""
        first = self.read()
        for _ in range(self.rng.randint(1, 12)):
            for piece in random_pieces(self.rng, paths_of(first)):
                self.router.configure(*piece.lines)
        self.drop_what_could_not_be_loaded()
        second = self.read()
        if self.rng.random() < 0.25:
            first = self.rng.choice(earlier)
        earlier.append(second)
        self.type_line_by_line(second, first)
        self.apply(second)
        self.counts["pairs"] += 1


@contextmanager
def trial_on_new_router(shared, agent, rng, counts):
    if not shutil.which("vtysh"):
        pytest.skip("FRR is not installed")
    with real_lab(shared / "labs/frr-lab.sh") as lab, Router(lab) as router:
        testbed = write_testbed(lab.folder / "testbed.yaml", r1=ssh_device("frr", lab.port, "r1", lab.password))
        server = agent("--max-rpcs-per-minute", 0, testbed=testbed, policy=POLICY)
        yield Trial(rng, router, server, counts)
        server.stop()


def run(shared, agent, seed, pairs):
    counts, batch = Counter(), 0
    while counts["pairs"] < pairs:
        batch += 1
        assert batch < 5 + pairs / 4, "too many routers had to be given up"
        with trial_on_new_router(shared, agent, random.Random(f"{seed} {batch}"), counts) as trial:
            try:
                earlier = [trial.router.text(), *(trial.grown() for _ in range(3))]
                for _ in range(min(BATCH, pairs - counts["pairs"])):
                    trial.pair(earlier)
            except DaemonCrashed:
                counts["crashes of a daemon"] += 1
            except CannotBeLoaded:
                counts["states that FRR would not load"] += 1
        print(dict(counts), flush=True)
    assert counts["faults"] == 0 < counts["lines"]


@pytest.mark.thorough
def test_many_random_pairs(shared, agent):
    run(shared, agent, os.environ.get("RANDOM_SEED", 2), int(os.environ.get("RANDOM_PAIRS", 200)))


@pytest.mark.thorough
def test_pairs_that_are_rare_among_the_random_ones(shared, agent):
    counts = Counter()
    with trial_on_new_router(shared, agent, None, counts) as trial:
        for pair in RARE_PAIRS:
            texts = []
            for lines in pair.split(" | "):
                trial.router.configure(*lines.split("; "))
                texts.append(trial.read())
            assert settings(texts[0]) != settings(texts[1]), pair
            for text in texts:
                trial.apply(text)
    assert counts["faults"] == 0
