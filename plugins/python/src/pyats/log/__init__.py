"""The handlers that scripts add, or whose level they set."""

import logging
import sys
from typing import Any


class ScreenHandler(logging.StreamHandler):  # type: ignore[type-arg]
    def __init__(self, stream: Any = None, coloured: bool = False) -> None:
        super().__init__(stream or sys.stdout)


class TaskLogHandler(logging.FileHandler):
    pass


class _ManagedHandlers:
    """A run has one log, which is what it prints."""

    @property
    def screen(self) -> logging.Handler:
        return logging.root.handlers[0]

    tasklog = screen


ScreenFormatter = TaskLogFormatter = logging.Formatter
managed_handlers = _ManagedHandlers()
