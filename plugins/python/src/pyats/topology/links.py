"""The testbed's `topology` section."""

import ipaddress
from typing import Any


class Link:
    def __init__(self, name: str) -> None:
        self.name = name
        self.interfaces: list[Interface] = []

    @property
    def connected_devices(self) -> set[Any]:
        return {interface.device for interface in self.interfaces}

    def __repr__(self) -> str:
        return self.name


class Interface:
    def __init__(self, name: str, device: Any, link: Link | None, described: dict[str, Any]) -> None:
        vars(self).update(described)
        self.name = name
        self.device = device
        self.link = link
        self.alias = described.get("alias", name)
        self.ipv4 = _address(described.get("ipv4"))
        self.ipv6 = _address(described.get("ipv6"))
        if link:
            link.interfaces.append(self)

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
