"""Scripts pass logins around. The real ones stay in the host, so these are placeholders."""

from typing import Any

from sandbox.environment import PLACEHOLDER, warn

from pyats.datastructures import AttrDict
from pyats.utils.secret_strings import SecretString

from .options import is_placeholder


class Credentials(AttrDict):
    """Holds any login by name, and in each a `username` and a `password`."""

    def __missing__(self, name: str) -> Any:
        if name.startswith("_"):
            raise KeyError(name)
        if name not in ("username", "password"):
            return Credentials()
        warn(f"a credential's {name} is a placeholder, since netsluice logs in for the test")
        return SecretString(PLACEHOLDER)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if not is_placeholder(value):
            warn("the test set a credential, which is not used: netsluice logs in with those of its own inventory")

    def update(self, *logins: Any, **named: Any) -> None:
        self["default"] = dict(*logins, **named)


class HasCredentials:
    @property
    def credentials(self) -> Credentials:
        return Credentials()

    @credentials.setter
    def credentials(self, logins: Any) -> None:
        Credentials()["default"] = logins
