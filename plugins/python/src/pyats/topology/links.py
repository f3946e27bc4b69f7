"""The testbed's `topology` section."""

import ipaddress
from collections.abc import Iterable, Iterator
from typing import Any

from sandbox.absent import NotOffered

from .search import matching


class Link:
    def __init__(self, name: str, alias: str | None = None, interfaces: Iterable["Interface"] = ()) -> None:
        self.name = name
        self.alias = alias or name
        self.interfaces: list[Interface] = []
        for interface in interfaces:
            self.connect_interface(interface)

    def connect_interface(self, interface: "Interface") -> None:
        interface.link = self
        self.interfaces.append(interface)

    def find_interfaces(self, **wanted: Any) -> list["Interface"]:
        return matching(self.interfaces, wanted)

    def __iter__(self) -> Iterator["Interface"]:
        return iter(self.interfaces)

    @property
    def connected_devices(self) -> set[Any]:
        return {interface.device for interface in self.interfaces}

    def __repr__(self) -> str:
        return self.name


class Interface:
    def __init__(self, name: str, device: Any = None, link: Link | None = None, **described: Any) -> None:
        vars(self).update(described)
        self.name = name
        self.device = device
        self.link = link
        self.alias = described.get("alias", name)
        self.ipv4 = _address(described.get("ipv4"))
        self.ipv6 = _address(described.get("ipv6"))
        if link:
            link.interfaces.append(self)

    def build_config(self, *_arguments: object, **_options: object) -> None:
        raise NotOffered("Genie's configuration objects are not offered; give the lines to device.configure()")

    build_unconfig = build_config

    @property
    def remote_interfaces(self) -> set["Interface"]:
        return set(self.link.interfaces) - {self} if self.link else set()

    @property
    def remote_devices(self) -> set[Any]:
        return {interface.device for interface in self.remote_interfaces}

    def __repr__(self) -> str:
        return self.name


def _address(written: Any) -> Any:
    """Words such as `dhcp` stay as they are."""
    try:
        return ipaddress.ip_interface(written)
    except ValueError:
        return written
