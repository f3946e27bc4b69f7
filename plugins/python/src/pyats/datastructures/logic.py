"""Tests of lists of names, as `uids` and `groups` take them: `And("bgp", Not("traffic"))`."""

import ast
import re
from typing import Any


class BaseLogic:
    """A term is a pattern that one of the names must hold, or a function of them all."""

    def __init__(self, *terms: Any) -> None:
        self.terms = terms

    def __call__(self, *names: Any) -> bool:
        raise NotImplementedError

    def _outcomes(self, names: tuple[Any, ...]) -> list[bool]:
        return [
            bool(term(*names)) if callable(term) else any(re.search(str(term), str(name)) for name in names)
            for term in self.terms
        ]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.terms))})"


class And(BaseLogic):
    def __call__(self, *names: Any) -> bool:
        return all(self._outcomes(names))


class Or(BaseLogic):
    def __call__(self, *names: Any) -> bool:
        return any(self._outcomes(names))


class Not(BaseLogic):
    def __call__(self, *names: Any) -> bool:
        return not any(self._outcomes(names))


_BY_NAME = {"And": And, "Or": Or, "Not": Not}


def logic_str(text: str) -> BaseLogic:
    """Logic as a command line has it. Any other text is one pattern."""

    def read(node: ast.expr) -> Any:
        if isinstance(node, ast.Call) and ast.unparse(node.func) in _BY_NAME and not node.keywords:
            return _BY_NAME[ast.unparse(node.func)](*map(read, node.args))
        return re.compile(ast.literal_eval(node)).pattern

    try:
        is_logic = text.lstrip().startswith(("And(", "Or(", "Not("))
        logic: BaseLogic = read(ast.parse(text.strip(), mode="eval").body) if is_logic else Or(re.compile(text).pattern)
    except (SyntaxError, ValueError, TypeError, re.error) as error:
        raise ValueError(f"{text!r} is neither a pattern nor And, Or or Not of patterns: {error}") from None
    return logic
