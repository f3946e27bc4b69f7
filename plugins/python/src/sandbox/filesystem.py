"""Makes `open`, `os` and `import` see the files that are held in memory, and so all that builds on them."""

import builtins
import errno
import io
import os
import shutil
import stat
import sys
import tempfile
import time
import tokenize
from collections.abc import Callable, Iterator
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from typing import Any

from . import files

_working = files.FOLDER
_real_open = io.open


def install(working: str) -> None:
    os.chdir(files.FOLDER)
    _chdir(working)
    builtins.open = io.open = tokenize._builtin_open = _open  # type: ignore[attr-defined]
    os.getcwd = lambda: _working
    for names, held in [
        ("stat lstat", _stat),
        ("listdir", _listdir),
        ("scandir", _Entries),
        ("chdir", _chdir),
        ("mkdir", files.make_folder),
        ("remove unlink", _remove),
        ("rmdir", _rmdir),
        ("chmod utime", files.require),
        ("access", lambda path: path in files.contents or path in files.folders),
    ]:
        for name in names.split():
            setattr(os, name, _either(held, getattr(os, name, None)))
    os.rename = os.replace = _rename
    # Otherwise it works with descriptors, which these files do not have.
    shutil._rmtree_impl = shutil._rmtree_unsafe  # type: ignore[attr-defined]
    shutil._copyxattr = lambda *_paths, **_options: None  # type: ignore[attr-defined]
    tempfile.tempdir = files.TEMPORARY
    sys.path_hooks.insert(0, _Finder)


def _absolute(path: Any) -> Any:
    return path if isinstance(path, int) else os.path.normpath(os.path.join(_working, os.fsdecode(path)))


def _either(held: Callable[..., Any], real: Any) -> Any:
    def function(path: Any = ".", *arguments: Any, **named: Any) -> Any:
        if path in ("", b""):
            raise files.failure(errno.ENOENT, "")
        absolute = _absolute(path)
        if isinstance(path, int) or not files.is_held(absolute):
            return real(absolute, *arguments, **named)
        return held(os.fspath(path) if held is _Entries else absolute)

    return function


def _open(file: Any, mode: str = "r", buffering: int = -1, *text_options: Any, **named: Any) -> Any:
    path = _absolute(file)
    if isinstance(path, int) or not files.is_held(path):
        return _real_open(path, mode, buffering, *text_options, **named)
    if named.pop("opener", None):
        raise io.UnsupportedOperation("a test's files have no descriptors, so open() takes no opener")
    files.flush()
    return files.open_held(path, mode, *text_options, **named)


def _stat(path: str) -> os.stat_result:
    if path not in files.withheld:
        files.require(path)
    files.flush()
    mode = stat.S_IFDIR | 0o755 if path in files.folders else stat.S_IFREG | 0o644
    now = time.time()
    times = {f"st_{kind}time{unit}": value for kind in "amc" for unit, value in (("", now), ("_ns", time.time_ns()))}
    return os.stat_result((mode, hash(path), 0, 1, 0, 0, len(files.contents.get(path, b"")), *[int(now)] * 3), times)


def _listdir(path: str) -> list[str]:
    files.require(path)
    if path not in files.folders:
        raise files.failure(errno.ENOTDIR, path)
    return sorted(files.folders[path])


def _chdir(path: str) -> None:
    global _working
    _listdir(path)
    _working = path


def _remove(path: str) -> None:
    if stat.S_ISDIR(_stat(path).st_mode):
        raise files.failure(errno.EISDIR, path)
    files.remove(path)


def _rmdir(path: str) -> None:
    if _listdir(path):
        raise files.failure(errno.ENOTEMPTY, path)
    files.remove(path)


def _rename(src: Any, dst: Any, **_descriptors: object) -> None:
    old, new = _absolute(src), _absolute(dst)
    if not (files.is_held(old) and files.is_held(new)):
        raise files.failure(errno.EROFS, new)
    files.require(old)
    files.flush()
    if old == new:
        return
    if old in files.folders:
        if new.startswith(f"{old}/"):
            raise files.failure(errno.EINVAL, new)
        files.make_folder(new)
        for name in _listdir(old):
            _rename(f"{old}/{name}", f"{new}/{name}")
    else:
        files.put(new, files.contents[old])
    files.remove(old)


class _Entry:
    def __init__(self, folder: str, name: str) -> None:
        self.name = name
        self.path = os.path.join(folder, name)
        self._absolute = _absolute(self.path)

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, follow_symlinks: bool = True) -> bool:
        return self._absolute in files.folders

    def is_file(self, follow_symlinks: bool = True) -> bool:
        return self._absolute in files.contents

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink

    def stat(self, follow_symlinks: bool = True) -> os.stat_result:
        return _stat(self._absolute)


class _Entries(Iterator[_Entry]):
    def __init__(self, folder: str) -> None:
        self._entries = iter([_Entry(folder, name) for name in _listdir(_absolute(folder))])

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> "_Entries":
        return self

    def close(self, *_error: object) -> None:
        self._entries = iter(())

    __exit__ = close


class _Loader(SourceLoader):
    def __init__(self, path: str) -> None:
        self.path = path

    def get_filename(self, fullname: str) -> str:
        return self.path

    def get_data(self, path: str) -> bytes:
        files.require(path)
        return files.contents[path]


class _Finder:
    """Of the modules in one entry of `sys.path`, or of a package's `__path__`."""

    def __init__(self, entry: str) -> None:
        if not files.is_held(_absolute(entry)):
            raise ImportError
        self.entry = entry

    def find_spec(self, name: str, _target: object = None) -> ModuleSpec | None:
        base = os.path.join(_absolute(self.entry), name.rpartition(".")[2])
        source = next((path for path in (f"{base}/__init__.py", f"{base}.py") if path in files.contents), None)
        if source is None and base not in files.folders:
            return None
        spec = ModuleSpec(name, _Loader(source) if source else None, origin=source)
        spec.has_location = source is not None
        spec.submodule_search_locations = None if source == f"{base}.py" else [base]
        return spec

    def iter_modules(self, prefix: str = "") -> Iterator[tuple[str, bool]]:
        folder = _absolute(self.entry)
        for name in sorted(files.folders.get(folder, ())):
            if f"{folder}/{name}/__init__.py" in files.contents:
                yield prefix + name, True
            elif name.endswith(".py") and name != "__init__.py":
                yield prefix + name[:-3], False
