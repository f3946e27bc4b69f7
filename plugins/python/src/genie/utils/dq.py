"""Dq, which queries a nested dictionary. The host does the work; this gives keys their Python types back."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from sandbox import host
from sandbox.encoding import key_text

_QUERIES = """
contains not_contains contains_key_value not_contains_key_value value_operator sum_value_operator
get_values count raw reconstruct
""".split()  # noqa: SIM905


class DictItem(NamedTuple):
    path: tuple[Any, ...]
    value: Any


class Dq:
    def __init__(self, output: Any) -> None:
        self._document = output.to_dict() if hasattr(output, "to_dict") else output

    def contains(self, *arguments: object, **options: object) -> "Dq":
        return Dq(self._call("contains", arguments, options))

    def not_contains(self, *arguments: object, **options: object) -> "Dq":
        return Dq(self._call("not_contains", arguments, options))

    def contains_key_value(self, *arguments: object, **options: object) -> "Dq":
        return Dq(self._call("contains_key_value", arguments, options))

    def not_contains_key_value(self, *arguments: object, **options: object) -> "Dq":
        return Dq(self._call("not_contains_key_value", arguments, options))

    def value_operator(self, *arguments: object, **options: object) -> "Dq":
        return Dq(self._call("value_operator", arguments, options))

    def sum_value_operator(self, *arguments: object, **options: object) -> "Dq":
        return Dq(self._call("sum_value_operator", arguments, options))

    def get_values(self, key: object, index: object = None) -> Any:
        values = self._call("get_values", (key, index), {})
        keys = {key_text(each): each for each in _keys_below(self._document, key)}

        def typed(value: Any) -> Any:
            return keys.get(key_text(value), value) if isinstance(value, (str, int)) else value

        return [typed(value) for value in values] if isinstance(values, list) else typed(values)

    def count(self) -> int:
        return int(host.dq(self._document, "count()"))

    def raw(self, key: str) -> Any:
        return host.dq(self._document, f"raw({key!r})")

    def reconstruct(self) -> Any:
        return self._document

    @staticmethod
    def str_to_dq_query(output: Any, query: str) -> Any:
        document = Dq(output).reconstruct()
        return _with_keys_of(document, host.dq(document, query))

    @staticmethod
    def query_validator(query: str) -> bool:
        """Whether the text is a chain of Dq's methods."""
        try:
            node = ast.parse(query.strip(), mode="eval").body
        except (SyntaxError, ValueError):
            return False
        while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _QUERIES:
            node = node.func.value
        return isinstance(node, ast.Call) and ast.unparse(node.func) in _QUERIES

    @property
    def paths(self) -> list[DictItem]:
        return list(self)

    def __iter__(self) -> Iterator[DictItem]:
        return _leaves(self._document, ())

    def __getitem__(self, index: Any) -> Any:
        return self.paths[index]

    def __len__(self) -> int:
        return self.count()

    def __repr__(self) -> str:
        return f"Dq({self._document!r})"

    def _call(self, name: str, arguments: tuple[object, ...], options: dict[str, object]) -> Any:
        written = [*map(repr, arguments), *(f"{option}={value!r}" for option, value in options.items())]
        return self.str_to_dq_query(self._document, f"{name}({', '.join(written)})")


class QDict(dict[Any, Any]):
    """A parser's result, which `.q` queries."""

    @property
    def q(self) -> Dq:
        return Dq(self)


def _leaves(tree: Any, path: tuple[Any, ...]) -> Iterator[DictItem]:
    for key, branch in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if branch and isinstance(branch, (dict, list)):
            yield from _leaves(branch, (*path, key))
        else:
            yield DictItem((*path, key), branch)


def _with_keys_of(original: Any, part: Any) -> Any:
    if not (isinstance(original, dict) and isinstance(part, dict)):
        return part
    keys = {key_text(key): key for key in original}
    typed = ((keys.get(text, text), value) for text, value in part.items())
    return {key: _with_keys_of(original.get(key), value) for key, value in typed}


def _keys_below(tree: Any, parent: object) -> Iterator[Any]:
    """The keys of every dictionary that lies under the key `parent`."""
    for key, branch in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if isinstance(branch, dict) and key == parent:
            yield from branch
        elif isinstance(branch, (dict, list)):
            yield from _keys_below(branch, parent)
