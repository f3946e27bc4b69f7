"""Genie's API functions by name, for the languages that are not Python."""

from types import SimpleNamespace
from typing import Any

from pyats.topology import Device

from . import lookup


def find_function(name: str, device: Device | None) -> Any:
    """Bound to the device, or else one that is common to all platforms. `None` if there is none."""
    return getattr(device.api, name, None) if device else lookup.find_api(name, SimpleNamespace())
