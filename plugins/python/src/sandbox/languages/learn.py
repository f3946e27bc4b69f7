"""Learns one feature of one device. The source is the feature's name."""

from typing import Any

from pyats.topology import Device
from unicon.core.errors import HostError

from sandbox import host
from sandbox.lookup import UnknownFeature


def run(source: str, arguments: dict[str, Any]) -> dict[str, Any]:
    device = Device(**host.device(arguments["device"]))
    try:
        model = device.learn(source)
    except UnknownFeature as error:
        raise HostError(str(error), "INVALID_ARGUMENT") from error
    except HostError:
        raise
    except Exception as error:
        cause = f"Genie could not make sense of the device's output: {type(error).__name__}: {error}"
        raise HostError(cause, "UNSUPPORTED") from error

    learned = model if isinstance(model, dict) else model.to_dict()
    # Most models keep everything in `info`; a few, such as that of the platform, are flat.
    main = learned.pop("info") if "info" in learned else learned
    return {
        "learned": main,
        "also_learned": None if main is learned else learned or None,
        "rejected_commands": list(dict.fromkeys(device.rejected_commands)),
    }
