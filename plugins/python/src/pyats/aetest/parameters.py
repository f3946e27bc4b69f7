"""Fills a section's arguments, by name, from the parameters in scope."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass
class Parametrized:
    """A parameter whose value a function computes each time that a section asks for it."""

    function: Callable[..., Any]
    arguments: dict[str, Any]

    def __call__(self, section: object = None) -> Any:
        wants_section = "section" in inspect.signature(self.function).parameters
        return self.function(**self.arguments, **({"section": section} if wants_section else {}))


def parametrize(function: Callable[..., Any] | None = None, /, **arguments: Any) -> Any:
    return Parametrized(function, arguments) if function else lambda later: Parametrized(later, arguments)


def call_with(function: Callable[..., Any], parameters: Mapping[str, Any], reserved: Mapping[str, Any]) -> Any:
    """A parameter that is itself callable is called, and the function gets the result."""
    declared = inspect.signature(function).parameters
    takes_all = any(argument.kind is argument.VAR_KEYWORD for argument in declared.values())
    arguments = {name: value for name, value in reserved.items() if takes_all or name in declared}
    for name, value in parameters.items():
        if name not in arguments and (takes_all or name in declared):
            if isinstance(value, Parametrized):
                value = value(reserved.get("section"))
            elif callable(value):
                value = value()
            arguments[name] = value
    for name, argument in declared.items():
        is_named = argument.kind in (argument.POSITIONAL_OR_KEYWORD, argument.KEYWORD_ONLY)
        if is_named and argument.default is argument.empty and name not in arguments:
            raise TypeError(f"no parameter is named {name!r}; give it in a job file, a datafile or the run's arguments")
    return function(**arguments)
