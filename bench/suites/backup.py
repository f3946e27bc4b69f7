"""Backups.

The first backup of simulated IOS XE routers, logins and the commit included. The peer is a script that sends the same
two commands with async scrapli, on libssh2 and 100 devices at a time, and then runs `git add` and `git commit`. Its
time leaves out Python's start, and netsluice's is that of the whole command. The simulator shares the machine.
"""

from collections.abc import Iterator

from bench.measure import Row, seconds
from bench.rig import Rig, logins

DEVICES = 500


def rows(rig: Rig) -> Iterator[Row]:
    lab = rig.simulator("--devices", DEVICES)
    ports, password = logins(lab)
    request = {"ports": ports, "password": password, "folder": str(rig.folder / "theirs")}
    theirs = rig.peer("scrapli", "scrapli_backup.py", request)

    def back_up() -> None:
        rig.netsluice("backup", rig.folder / "ours", "--testbed", lab.testbed)

    yield Row(f"A backup of {DEVICES} devices, wall", "s", seconds(back_up), "scrapli and git", theirs)
    yield Row("The same again, with nothing changed", "s", seconds(back_up))
