"""Keeps the whole standard library in the component, whose files are there only while it is built."""

import importlib
import marshal
import sys
import zlib
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

_LEFT_OUT = {"test", "idlelib", "tkinter", "turtledemo", "ensurepip", "venv", "pydoc_data", "site-packages", "_pyrepl"}
# Genie and Robot import these on every run.
_LOADED = """
argparse ast base64 copy csv decimal difflib encodings.ascii encodings.latin_1 encodings.utf_8_sig fnmatch
getopt glob hashlib html importlib.resources ipaddress platform pprint queue shlex signal socket string struct
subprocess textwrap threading token tokenize unicodedata unittest urllib.parse urllib.request xml.dom.minidom
xml.etree.ElementTree xml.parsers.expat xml.sax.saxutils
""".split()  # noqa: SIM905


class _Library:
    """A finder and loader of compressed bytecode."""

    def __init__(self, folder: Path) -> None:
        self.modules: dict[str, tuple[bytes, bool]] = {}
        for source in folder.rglob("*.py"):
            parts = source.relative_to(folder).with_suffix("").parts
            if parts[0] not in _LEFT_OUT:
                is_package = parts[-1] == "__init__"
                code = compile(source.read_bytes(), source, "exec", dont_inherit=True)
                self.modules[".".join(parts[:-1] if is_package else parts)] = (
                    zlib.compress(marshal.dumps(code)),
                    is_package,
                )

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        return ModuleSpec(name, self, is_package=self.modules[name][1])  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        code = marshal.loads(zlib.decompress(self.modules[module.__name__][0]))
        module.__file__ = code.co_filename
        exec(code, vars(module))


def embed() -> None:
    for name in _LOADED:
        importlib.import_module(name)
    # After the built-in and frozen modules, and before the search of `sys.path`.
    sys.meta_path.insert(len(sys.meta_path) - 1, _Library(Path(importlib.__file__).parent.parent))
