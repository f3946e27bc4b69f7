"""Failures of a device operation, under the names that scripts catch."""

from typing import Any


class HostError(Exception):
    """Something that the host refused or could not do."""

    def __init__(self, message: object = "", code: Any = "PLUGIN_FAILED", record: object = None) -> None:
        # Genie's functions raise these too, with a cause in second place.
        if not (isinstance(code, str) and code.isupper()):
            message, code, record = f"{message} {code}", "PLUGIN_FAILED", None
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = str(message)
        self.record = record
        """The host's own account, to be handed back if nothing catches this."""


class ConnectionError(HostError):
    pass


class TimeoutError(HostError):
    pass


class SubCommandFailure(HostError):
    pass


class CommandRejected(SubCommandFailure):
    """The device itself did not accept the command."""


class StateMachineError(HostError):
    """Scripts catch it; the host reports such faults as `ConnectionError`."""


class UniconAuthenticationError(ConnectionError):
    pass


class CredentialsExhaustedError(UniconAuthenticationError):
    pass


class EOF(ConnectionError):
    pass


class UniconBackendDecodeError(HostError):
    """Scripts catch it; the host replaces what it cannot decode."""


BY_CODE: dict[str, type[HostError]] = {
    "AUTH_FAILED": CredentialsExhaustedError,
    "AUTH_LOCKOUT": CredentialsExhaustedError,
    "CIRCUIT_BREAKER_OPEN": ConnectionError,
    "COMMAND_REJECTED": CommandRejected,
    "DEVICE_UNREACHABLE": ConnectionError,
    "HOST_KEY_CHANGED": ConnectionError,
    "INVENTORY_ERROR": ConnectionError,
    "PROTOCOL_ERROR": ConnectionError,
    "TIMEOUT": TimeoutError,
}
