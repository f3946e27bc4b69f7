"""The ping that each os takes on one line."""

from typing import Any

from unicon.core.errors import HostError

_IOS = {"source": "source", "count": "repeat", "size": "size", "df_bit": "df-bit"}
_KEYWORDS = {
    "ios": _IOS,
    "iosxe": _IOS,
    "eos": _IOS,
    "asa": {"count": "repeat", "size": "size"},
    "iosxr": {"source": "source", "count": "count", "size": "size", "df_bit": "donotfrag"},
    "nxos": {"vrf": "vrf", "source": "source", "count": "count", "size": "packet-size", "df_bit": "df-bit"},
    "junos": {
        "vrf": "routing-instance",
        "source": "source",
        "count": "count",
        "size": "size",
        "df_bit": "do-not-fragment",
    },
    "linux": {"source": "-I", "count": "-c", "size": "-s"},
}
_OTHERS = {"vrf": "vrf", "source": "source", "count": "count"}
_VRF_FIRST = ("ios", "iosxe", "iosxr", "eos")
_NEVER_ENDING = ("junos", "linux")
_OTHER_NAMES = {"src_addr": "source", "repeat": "count"}


def command(system: str, address: object, options: dict[str, Any]) -> str:
    options = {_OTHER_NAMES.get(name, name): value for name, value in options.items() if value}
    # It only leads to the questions whose answers are on this line already.
    options.pop("extd_ping", None)
    # The address says which protocol it is.
    if options.get("proto") == ("ipv6" if ":" in str(address) else "ip"):
        del options["proto"]
    if system in _NEVER_ENDING:
        options.setdefault("count", 5)
    words = ["ping", *(["vrf", options.pop("vrf")] if system in _VRF_FIRST and "vrf" in options else []), address]
    keywords = _KEYWORDS.get(system, _OTHERS)
    for name, value in options.items():
        if name not in keywords:
            raise HostError(
                f"ping() cannot honour `{name}` on {system}; write the command for execute()", "UNSUPPORTED"
            )
        if name != "df_bit":
            words += [keywords[name], value]
        elif str(value).lower() not in ("n", "no"):
            words.append(keywords[name])
    return " ".join(map(str, words))
