"""Polling: `while timeout.iterate(): ...; timeout.sleep()`."""

import time


class Timeout:
    def __init__(self, max_time: float, interval: float, disable_log: bool = False) -> None:
        self.max_time = max_time
        self.interval = interval
        self._deadline = time.monotonic() + max_time
        self._tried = False

    def iterate(self) -> bool:
        """Whether to try again. There is always one try."""
        first, self._tried = not self._tried, True
        return first or time.monotonic() < self._deadline

    def sleep(self) -> None:
        time.sleep(max(0.0, min(self.interval, self._deadline - time.monotonic())))
