"""What the Robot keyword libraries share."""

from collections.abc import Callable
from typing import Any, TypeVar

from pyats.topology import Device, loader

T = TypeVar("T")


def keyword(name: str) -> Callable[[T], T]:
    """Names a keyword. Each `"<argument>"` in the name is an argument, which cannot hold a double quote."""

    def mark(method: Any) -> Any:
        method.robot_name = name.replace('"<', '"${').replace('>"', ':[^"]+}"')
        return method

    return mark


def device_named(name: str) -> Device:
    device: Device = loader.load().devices[name.strip()]
    return device


def devices_named(names: str) -> list[Device]:
    return [device_named(name) for name in names.split(";")]
