"""A run's own files. It has no writable folder: what it writes is held in memory and saved when it ends."""

import builtins
import errno
import io
import os
from typing import IO, Any

from . import host

FOLDER = "/packages/run"
"""The working folder, which on disk is empty and read-only."""

_contents: dict[str, bytes] = {}
_writing: dict[str, IO[Any]] = {}
_real_open = io.open


class _HeldFile(io.BytesIO):
    def __init__(self, path: str, contents: bytes) -> None:
        super().__init__(contents)
        self.name = path

    def flush(self) -> None:
        _contents[self.name] = self.getvalue()

    def close(self) -> None:
        if not self.closed:
            self.flush()
        super().close()


def hold_in_memory() -> None:
    os.chdir(FOLDER)
    builtins.open = io.open = _open


def write(name: str, text: str) -> str:
    path = f"{FOLDER}/{name}"
    _contents[path] = text.encode()
    return path


def save() -> dict[str, str | None]:
    """Where the host put each file."""
    for file in _writing.values():
        file.close()
    return {(name := os.path.basename(path)): host.save(name, contents) for path, contents in _contents.items()}


def _open(file: Any, mode: str = "r", buffering: int = -1, *text_options: Any, **named: Any) -> Any:
    path = "" if isinstance(file, int) else os.path.abspath(os.fsdecode(file))
    if os.path.dirname(path) != FOLDER:
        return _real_open(file, mode, buffering, *text_options, **named)
    if "r" in mode and path not in _contents:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), file)

    contents = b"" if "w" in mode else _contents.get(path, b"")
    is_read_only = "r" in mode and "+" not in mode
    binary = io.BytesIO(contents) if is_read_only else _HeldFile(path, contents)
    binary.seek(len(contents) if "a" in mode else 0)
    opened = binary if "b" in mode else io.TextIOWrapper(binary, *text_options, **named)
    if not is_read_only:
        _writing[path] = opened
    return opened
