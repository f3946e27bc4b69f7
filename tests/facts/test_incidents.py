"""Real faults on real FRR networks that forward: the incident benchmark, and a second network of other protocols."""

import importlib

import pytest

QUICK = ["healthy", "static-loop"]


def score(incidents, network, chosen, share, labs=1):
    totals = incidents.benchmark(network, chosen, labs=labs)
    assert all(incidents.checks(totals, share).values()), totals


def test_a_few_incidents_are_all_named(incidents):
    score(incidents, incidents.NETWORK, [it for it in incidents.INCIDENTS if it.name in QUICK], 1)


@pytest.mark.thorough
def test_the_whole_benchmark(incidents):
    score(incidents, incidents.NETWORK, incidents.INCIDENTS, 0.9, labs=2)


@pytest.mark.thorough
def test_is_is_ipv6_reflectors_and_unnumbered_bgp(incidents):
    second = importlib.import_module("second_network")
    score(incidents, second.NETWORK, second.INCIDENTS, 0.9, labs=2)
