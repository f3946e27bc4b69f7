"""Keywords that execute and configure."""

from typing import Any

from sandbox.keywords import device_named, keyword


class UniconRobot:
    ROBOT_LIBRARY_SCOPE = "SUITE"
    ROBOT_AUTO_KEYWORDS = False

    def __init__(self) -> None:
        self.timeout: float | None = None
        self.error_pattern: str | None = None

    @keyword('execute "${command}" on device "<device>"')
    def execute(self, command: str, device: str) -> Any:
        return device_named(device).execute(command, timeout=self.timeout, error_pattern=self.error_pattern)

    @keyword('execute "${command}" on device "<device>" using alias "<alias>"')
    def execute_by_alias(self, command: str, device: str, alias: str) -> Any:
        return self.execute(command, device)

    @keyword('execute "${command}" on devices "<devices>"')
    def execute_on_each(self, command: str, devices: str) -> list[Any]:
        return [self.execute(command, device) for device in devices.split(";")]

    @keyword('execute "${command}" in parallel on devices "<devices>"')
    def execute_in_parallel(self, command: str, devices: str) -> list[Any]:
        return self.execute_on_each(command, devices)

    @keyword('configure "${lines}" on device "<device>"')
    def configure(self, lines: Any, device: str) -> str:
        return device_named(device).configure(lines)

    @keyword('configure "${lines}" on device "<device>" using alias "<alias>"')
    def configure_by_alias(self, lines: Any, device: str, alias: str) -> str:
        return self.configure(lines, device)

    @keyword('configure "${lines}" on devices "<devices>"')
    def configure_each(self, lines: Any, devices: str) -> list[str]:
        return [self.configure(lines, device) for device in devices.split(";")]

    @keyword('configure "${lines}" in parallel on devices "<devices>"')
    def configure_in_parallel(self, lines: Any, devices: str) -> list[str]:
        return self.configure_each(lines, devices)

    @keyword('set unicon execute timeout to "<seconds>" seconds')
    def set_execute_timeout(self, seconds: str) -> None:
        self.timeout = float(seconds)

    @keyword('set unicon configure timeout to "<seconds>" seconds')
    def set_configure_timeout(self, seconds: str) -> None:
        """A change has the host's time limits."""

    @keyword('set unicon error pattern to "${pattern}"')
    def set_error_pattern(self, pattern: str) -> None:
        self.error_pattern = pattern

    @keyword('set unicon setting "<key>" "${value}" on device "<device>"')
    def set_setting(self, key: str, value: Any, device: str) -> None:
        if key.endswith(("INIT_CONFIG_COMMANDS", "INIT_EXEC_COMMANDS")) and not value:
            return  # Logging in configures nothing here.
        if key not in ("ERROR_PATTERN", "EXEC_TIMEOUT"):
            raise ValueError(f"the setting {key} is not offered, only ERROR_PATTERN and EXEC_TIMEOUT")
        setattr(device_named(device).settings, key, value)

    @keyword('${switch:enable|disable} output logging for device "<device>"')
    def set_output_logging(self, switch: str, device: str) -> None:
        """Sessions are recorded in the audit log, never on the console."""
