"""What scripts look up only to find their testbed and log in. The host does both, so they get placeholders."""

import argparse
import getpass
import os
import re
import sys
from collections.abc import Mapping
from typing import Any

PLACEHOLDER = "***REDACTED***"
"""No device is ever sent a line that holds it."""
TESTBED = "testbed.yaml"

_LOGIN = re.compile(r"(.*_)?(USER(NAME)?|PASS(WORD|WD)?|SECRET|ENABLE)|.+_PWD?", re.IGNORECASE)
_TESTBED = re.compile(r"(.*_)?TESTBED(_?(FILE|PATH|YAML|FILENAME))?", re.IGNORECASE)

warnings: list[str] = []
"""Where the run differs from one under pyATS in a way that could bear on its verdict."""


def warn(message: str) -> None:
    if message not in warnings:
        warnings.append(message)
        print(f"WARNING: {message}", file=sys.stderr)


class _Environment(os._Environ):  # type: ignore[type-arg]
    def __getitem__(self, name: str) -> Any:
        try:
            return super().__getitem__(name)
        except KeyError:
            if _TESTBED.fullmatch(name):
                return TESTBED
            if not _LOGIN.fullmatch(name):
                raise UnsetVariable(name) from None
        warn(f"the variable {name} holds a placeholder, since netsluice logs in for the test")
        return PLACEHOLDER


class UnsetVariable(KeyError):
    def __str__(self) -> str:
        return f"{self.args[0]!r} is not in the test's environment; give it with --env, or in launch.env"


def install(variables: Mapping[str, object]) -> None:
    os.environ.update({name: str(value) for name, value in variables.items()})
    os.environ.__class__ = _Environment
    getpass.getpass = lambda *_prompt, **_options: PLACEHOLDER
    add_action = argparse._ActionsContainer._add_action

    def add_with_testbed(self: Any, action: Any) -> Any:
        if _TESTBED.fullmatch(action.dest) and action.default is None and action.nargs in (None, "?"):
            action.default, action.required = TESTBED, False
            action.nargs = action.nargs if action.option_strings else "?"
        return add_action(self, action)

    argparse._ActionsContainer._add_action = add_with_testbed  # type: ignore[method-assign]
