"""Changes to what carries netsluice's own connection, on simulated devices that have no timer."""

import pytest
from change_helpers import POLICY, cut_off, running
from recorded_devices import Recording
from recorded_networks import serve_recordings

KEY = "changes.allow_management_path"
VRF = "vrf context management"


def preview(server, lines):
    return server.call("plan_change", device_names=["r1"], config_commands=lines)


def test_what_carries_the_connection_is_refused_and_the_rest_is_not(simulator, agent):
    lab = simulator("--devices", 1, "--platform", "nxos")
    lab.fault("station")
    server, before = agent(testbed=lab.testbed, policy=POLICY + "changes: {guard: 'off'}"), running(lab)
    refusal = server.fails(
        "COMMAND_DENIED", "pyats_configure_device", device_name="r1", config_commands=cut_off("nxos")
    )
    assert all(it in str(refusal) for it in ["`shutdown`", "mgmt0", "from 172.16.255.1", KEY]), refusal
    assert "configure terminal" not in lab.received("r1") and running(lab) == before
    for lines in [
        ["int mgmt0", "no ip address"],
        ["interface mgmt0", "shutdown", "no shutdown"],
        ["interface mgmt0", "ip access-group NEW in"],
        ["no vrf context management"],
        [VRF, " ip route 172.16.255.0/24 Null0"],
    ]:
        assert KEY in str(preview(server, lines)), lines
    for lines in [["interface mgmt0", "description oob"], ["ip route 172.16.255.0/24 Null0"], ["int Eth1/3", "shut"]]:
        planned = preview(server, lines)
        assert "plan_id" in planned and "management path" not in str(planned), planned


def test_the_policy_can_allow_it_and_a_timer_makes_it_safe(simulator, agent):
    lab = simulator("--devices", 1)
    lab.fault("station")
    assert "plan_id" in preview(agent(testbed=lab.testbed, policy=POLICY), cut_off("iosxe"))
    lab.fault("no-archive")
    assert KEY in str(preview(agent(testbed=lab.testbed, policy=POLICY), cut_off("iosxe")))
    allowing = agent(testbed=lab.testbed, policy=POLICY + "changes: {allow_management_path: true}")
    assert "plan_id" in preview(allowing, cut_off("iosxe"))


def test_a_path_that_cannot_be_worked_out_is_a_warning(simulator, agent):
    lab = simulator("--devices", 1, "--platform", "nxos")
    planned = preview(agent(testbed=lab.testbed, policy=POLICY), ["interface Ethernet1/3", "shutdown"])
    assert "plan_id" in planned and "the management path of r1 was not checked" in str(planned), planned


USERS = """    Line       User       Host(s)              Idle       Location
   2 vty 0     other      idle                 00:35:32 192.0.2.8
*  4 vty 2     admin      idle                 00:00:07 192.0.2.9
"""
TCP = """TCB       Local Address               Foreign Address             (state)
7E846E7BBCA0  10.0.0.1.22               192.0.2.9.56732         ESTAB
7E846E7BBCB0  10.0.0.2.22               192.0.2.8.50000         ESTAB
7E846E7BBCC0  10.0.0.3.179              192.0.2.7.11000         ESTAB
"""
OURS, THEIRS = ["10.0.0.1", "192.0.2.9", None], ["10.0.0.2", "192.0.2.8", None]
# The layouts are those of public transcripts.
LOGINS = {
    "ios": ("ios", {"show users": USERS, "show tcp brief numeric": TCP}, [[*OURS, 1]]),
    "by-name": (
        "ios",
        {"show users": USERS.replace("192.0.2.9", "noc.example"), "show tcp brief": TCP},
        [[*OURS, None], [*THEIRS, None]],
    ),
    "eos": ("eos", {"show users": USERS}, [[None, "192.0.2.8", None, 0], [None, "192.0.2.9", None, 1]]),
    "iosxr": (
        "iosxr",
        {
            "show users": "Wed Jul 15 01:04:58.731 UTC\n   Line   User   Service  Conns   Idle        Location\n"
            "*  vty0   admin  ssh          0  00:00:00     2001:db8::9\n"
        },
        [[None, "2001:db8::9", None, 1]],
    ),
    "nxos": (
        "nxos",
        {
            "show users": "NAME     LINE         TIME         IDLE          PID COMMENT\n"
            "admin    pts/2        Oct 30 10:01   .         12345 (192.0.2.9) session=ssh *\n",
            "show sockets connection tcp": "[host]: tcp      ESTABLISHED  0         10.0.0.1(22)\n"
            "                 management   96        192.0.2.9(59879) \n",
        },
        [["10.0.0.1", "192.0.2.9", "management", 1]],
    ),
    "linux": (
        "linux",
        {
            "ss -t -n -a": "State  Recv-Q Send-Q Local Address:Port  Peer Address:Port\n"
            "LISTEN 0      128    0.0.0.0%mgmt:2222   0.0.0.0:*\n"
            "LISTEN 0      128    0.0.0.0:179         0.0.0.0:*\n"
            "ESTAB  0      0      10.0.0.1%mgmt:2222  192.0.2.9:50000\n"
            "ESTAB  0      0      10.0.0.3:179        192.0.2.7:11000\n"
            "ESTAB  0      0      10.0.0.3:40000      192.0.2.6:443\n"
        },
        [[*OURS, None]],
    ),
    "junos": (
        "junos",
        {"show system connections": "tcp4       0      0  10.0.0.1.22      192.0.2.9.50000      ESTABLISHED\n"},
        [[*OURS, None]],
    ),
    "asa": (
        "asa",
        {
            "show asp table socket": "Protocol  Socket    State      Local Address        Foreign Address\n"
            "TCP       000216f8  LISTEN     10.0.0.1:22          0.0.0.0:*\n"
            "TCP       3712d678  ESTAB      10.0.0.1:22          192.0.2.9:50233\n"
        },
        [[*OURS, None]],
    ),
    "panos": (
        "panos",
        {
            "show admins": "Admin   From        Client Session-start     Idle-for\n"
            "admin   192.0.2.9   CLI    11/19 10:00:00   00:00:00s\n"
            "other   192.0.2.8   Web    11/19 09:58:00   00:00:10s\n"
        },
        [[None, "192.0.2.9", None, None]],
    ),
}


@pytest.mark.thorough
def test_each_driver_reads_where_logins_come_from(agent, tmp_path, cleanup):
    recordings = {name: Recording(os_name, outputs) for name, (os_name, outputs, _) in LOGINS.items()}
    server = agent(testbed=serve_recordings(recordings, tmp_path, cleanup))
    answer = server.ok("query_network", sql="SELECT device, local_address, remote_address, vrf, own FROM logins")
    assert not answer.get("unread"), answer
    found = {name: [row[1:] for row in answer["rows"] if row[0] == name] for name in LOGINS}
    assert found == {name: rows for name, (_, _, rows) in LOGINS.items()}
