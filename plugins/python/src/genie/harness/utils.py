"""The helper with which Genie's functions log in."""

from typing import Any

from sandbox.absent import names_of


def connect_device(device: Any) -> None:
    device.connect()


__getattr__ = names_of(__name__)
