"""Learns one feature of one device. The source is the feature's name."""

import time
from typing import Any

from pyats.topology import Device
from unicon.core.errors import HostError

from sandbox import host
from sandbox.lookup import UnknownFeature

_LONG_LEARN_COMMANDS = 100
_PAUSE_SEC = 5


class _PatientDevice(Device):
    """A model with commands for each neighbour can need more than the rate limit allows, however often it is tried."""

    commands_sent = 0

    def execute(self, *arguments: Any, **options: Any) -> Any:
        self.commands_sent += 1
        while True:
            try:
                return super().execute(*arguments, **options)
            except HostError as error:
                if error.code != "RATE_LIMITED" or self.commands_sent < _LONG_LEARN_COMMANDS:
                    raise
            time.sleep(_PAUSE_SEC)


def run(source: str, arguments: dict[str, Any]) -> dict[str, Any]:
    device = _PatientDevice(**host.device(arguments["device"]))
    try:
        model = device.learn(source)
    except UnknownFeature as error:
        raise HostError(str(error), "INVALID_ARGUMENT") from error
    except HostError:
        raise
    except Exception as error:
        cause = f"Genie could not make sense of `{device.last_command}`: {type(error).__name__}: {error}"
        raise HostError(cause, "UNSUPPORTED") from error

    learned = dict(model) if isinstance(model, dict) else model.to_dict()
    learned.pop("list_of_vrfs", None)  # A working note that some models forget to delete.
    # Most models keep everything in `info`; a few, such as that of the platform, are flat.
    main = learned.pop("info") if "info" in learned else learned
    return {
        "learned": main,
        "also_learned": None if main is learned else learned or None,
        "rejected_commands": list(dict.fromkeys(device.rejected_commands)),
    }
