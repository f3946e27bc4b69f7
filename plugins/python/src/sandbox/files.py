"""A run's files. It has no folder on disk: what it was given and what it writes are held in memory."""

import errno
import io
import os
from collections.abc import Mapping
from typing import IO, Any

from unicon.core.errors import HostError

from . import host

FOLDER = "/packages/run"
"""The top of the run's files, which on disk is empty and read-only."""
TEMPORARY = "/tmp"

contents: dict[str, bytes] = {}
folders: dict[str, set[str]] = {FOLDER: set(), TEMPORARY: set()}
"""The names in each."""
withheld: set[str] = set()
"""Files and folders that exist, but were not handed over."""
_written: dict[str, None] = {}
_writing: list[IO[Any]] = []


class _HeldFile(io.BytesIO):
    def __init__(self, path: str) -> None:
        super().__init__(contents[path])
        self.name = path

    def flush(self) -> None:
        if self.name in contents:
            contents[self.name] = self.getvalue()

    def close(self) -> None:
        if not self.closed:
            self.flush()
        super().close()


class _ReadFile(io.BytesIO):
    name = ""

    def write(self, _data: Any) -> int:
        raise io.UnsupportedOperation("not writable")


def is_held(path: str) -> bool:
    return f"{path}/".startswith((f"{FOLDER}/", f"{TEMPORARY}/"))


def failure(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)


def place_of(name: str) -> str:
    """The path of a name that the caller gave."""
    path = os.path.normpath(f"{FOLDER}/{name}")
    if name.startswith("/") or "\0" in name or not f"{path}/".startswith(f"{FOLDER}/"):
        raise HostError(f"{name!r} must be a relative path that stays among the files", "INVALID_ARGUMENT")
    return path


def give(given: Mapping[str, object]) -> None:
    """A name that ends in `/` is a folder, and what has `None` is withheld."""
    for name, text in given.items():
        path = place_of(name)
        if not isinstance(text, str | None):
            raise HostError(f"files[{name!r}] must be the file's text", "INVALID_ARGUMENT")
        try:
            make_folders(path if name.endswith("/") else os.path.dirname(path))
            if not name.endswith("/"):
                _enter(path, (text or "").encode())
        except OSError as error:
            raise HostError(f"{name!r} is both a file and a folder", "INVALID_ARGUMENT") from error
        if text is None:
            withheld.add(path)


def write(name: str, text: str) -> str:
    path = place_of(name)
    make_folders(os.path.dirname(path))
    put(path, text.encode())
    return path


def put(path: str, data: bytes) -> None:
    _enter(path, data)
    withheld.discard(path)
    _written[path] = None


def make_folders(path: str) -> None:
    if path not in folders:
        make_folders(os.path.dirname(path))
        make_folder(path)


def make_folder(path: str) -> None:
    if path in folders or path in contents:
        raise failure(errno.EEXIST, path)
    _names_beside(path).add(os.path.basename(path))
    folders[path] = set()


def remove(path: str) -> None:
    _names_beside(path).discard(os.path.basename(path))
    for table in (contents, folders, _written):
        table.pop(path, None)
    withheld.discard(path)


def require(path: str) -> None:
    """Raises unless there is something to read at the path."""
    nearest = path
    while nearest not in contents and nearest not in folders:
        nearest = os.path.dirname(nearest)
    if nearest in withheld:
        cause = "netsluice keeps it from tests: it may hold secrets, is not text, is too large or lies elsewhere"
        raise PermissionError(errno.EACCES, cause, path)
    if nearest != path:
        raise failure(errno.ENOENT, path)


def open_held(path: str, mode: str, *text_options: Any, **named: Any) -> IO[Any]:
    if path in folders:
        raise failure(errno.EISDIR, path)
    if "x" in mode and path in contents:
        raise failure(errno.EEXIST, path)
    if "r" in mode:
        require(path)
    binary: io.BytesIO
    if "r" in mode and "+" not in mode:
        binary = _ReadFile(contents[path])
        binary.name = path
    else:
        put(path, b"" if "w" in mode else contents.get(path, b""))
        binary = _HeldFile(path)
        binary.seek(0, io.SEEK_END if "a" in mode else io.SEEK_SET)
    opened: IO[Any] = binary if "b" in mode else io.TextIOWrapper(binary, *text_options, **named)
    if isinstance(binary, _HeldFile):
        _writing[:] = [*(file for file in _writing if not file.closed), opened]
    return opened


def flush() -> None:
    """CPython closes a file that a script lets go of. These are kept until the end, so they are flushed instead."""
    for file in _writing:
        if not file.closed:
            file.flush()


def save() -> dict[str, str | None]:
    """Where the host put each file that was written, by its name among the files."""
    flush()
    saved: dict[str, str | None] = {}
    taken: set[str] = set()
    for path in _written:
        name = path.removeprefix(FOLDER).lstrip("/")
        # The host's folder is flat, and has no hidden files.
        flat = name.replace("/", "__").replace("\\", "__")[-150:]
        while flat in taken or flat.startswith("."):
            flat = f"_{flat}"
        taken.add(flat)
        saved[name] = host.save(flat, contents[path])
    return saved


def _enter(path: str, data: bytes) -> None:
    if path in folders:
        raise failure(errno.EISDIR, path)
    _names_beside(path).add(os.path.basename(path))
    contents[path] = data


def _names_beside(path: str) -> set[str]:
    if (folder := os.path.dirname(path)) not in folders:
        raise failure(errno.ENOENT, path)
    return folders[folder]
