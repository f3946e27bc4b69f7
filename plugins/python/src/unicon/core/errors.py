"""Failures of a device operation, under the names that scripts catch."""


class HostError(Exception):
    """Something that the host refused or could not do."""

    def __init__(self, message: str, code: str = "PLUGIN_FAILED", record: object = None) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.record = record
        """The host's own account, to be handed back if nothing catches this."""


class ConnectionError(HostError):
    pass


class TimeoutError(HostError):
    pass


class CredentialsExhaustedError(ConnectionError):
    pass


class SubCommandFailure(HostError):
    pass


class CommandRejected(SubCommandFailure):
    """The device itself did not accept the command."""


class StateMachineError(HostError):
    """Scripts catch it; the host reports such faults as `ConnectionError`."""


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
