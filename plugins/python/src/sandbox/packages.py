"""The third-party packages, which the host mounts read-only, and the one-time step that prepares them."""

import json
import marshal
import os
import shutil
import sys
import warnings
from functools import cache
from importlib.util import MAGIC_NUMBER
from pathlib import Path

import genie.libs
from genie.abstract.package import pack

from . import files

INSTALLED = Path("/installed")
"""The environment's site-packages. Only `prepare` is given it."""
PREPARED = Path("/packages")

_NEEDED = ["genie/libs/parser", "genie/libs/ops", "robot", "netaddr", "packaging", "xmltodict"]
_INDEXES = ["parsers.json", "ops.json"]


@cache
def use() -> None:
    sys.dont_write_bytecode = True
    sys.path[:] = [str(PREPARED)]
    genie.libs.__path__[:] = [str(PREPARED / "genie/libs")]


def prepare() -> None:
    """Writes the packages as bytecode, without their tests, and with slim indexes."""
    warnings.simplefilter("ignore", SyntaxWarning)
    for name in _NEEDED:
        for source in _files(INSTALLED / name):
            target = PREPARED / source.relative_to(INSTALLED)
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.suffix == ".py":
                code = compile(source.read_bytes(), target, "exec", dont_inherit=True)
                target.with_suffix(".pyc").write_bytes(MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
            elif source.name in _INDEXES:
                target.write_text(json.dumps(pack(json.loads(source.read_bytes()))))
            else:
                shutil.copyfile(source, target)
    os.mkdir(files.FOLDER)


def _files(package: Path) -> list[Path]:
    if package.with_suffix(".py").is_file():
        return [package.with_suffix(".py")]
    if not package.is_dir():
        raise FileNotFoundError(f"the Python package {package.relative_to(INSTALLED)} is not installed")
    found = []
    for folder, subfolders, names in os.walk(package):
        subfolders[:] = [name for name in subfolders if name not in ("tests", "__pycache__")]
        found += [Path(folder, name) for name in names]
    return found
