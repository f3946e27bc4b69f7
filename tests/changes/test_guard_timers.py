"""The timers by which the guard tells that a peer has been heard, on recordings of real devices."""

import pytest
from recorded_networks import serve_recordings, suzieq_recordings

WORKING = {
    "bgp": "SELECT expires_sec, hold_sec FROM bgp WHERE state = 'established'",
    "ospf": "SELECT expires_sec, coalesce(dead, 40) FROM ospf WHERE state = 'full'",
}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("network", "os_name", "table"),
    [
        ("dual-bgp", "frr", "bgp"),
        ("junos", "junos", "bgp"),
        ("junos", "junos", "ospf"),
        ("nxos", "nxos", "bgp"),
    ],
)
def test_a_working_session_has_some_of_its_hold_time_left(network, os_name, table, shared, agent, tmp_path, cleanup):
    recordings = {name: it for name, it in suzieq_recordings(network).items() if it.os == os_name}
    client = agent(testbed=serve_recordings(recordings, tmp_path, cleanup))
    rows = client.ok("query_network", sql=WORKING[table])["rows"]
    assert rows and all(left is not None and 0 < left <= whole for left, whole in rows), rows
