"""Genie as a parser engine: output comes from the host, never from a device."""

import inspect
from dataclasses import dataclass
from functools import cache
from typing import Any

from genie.abstract.package import LATEST

from .lookup import find_parser


class NeedsOutput(BaseException):
    """Not an `Exception`, since parsers catch those around their further commands."""

    def __init__(self, command: str) -> None:
        self.command = command


@dataclass
class Transcript:
    """Stands where a parser expects its device."""

    os: str
    platform: str | None
    model: str | None
    outputs: dict[str, str | None]

    def execute(self, command: str, **_options: object) -> str:
        command = " ".join(command.split())
        if command not in self.outputs:
            raise NeedsOutput(command)
        output = self.outputs[command]
        if output is None:
            raise LookupError(f"it also needs the output of `{command}`")
        return output


def knows(command: str, transcript: Transcript) -> bool:
    try:
        find_parser(command, transcript, LATEST)
    except Exception:
        return False
    return True


def parse(command: str, output: str, transcript: Transcript) -> Any:
    parser, arguments = find_parser(command, transcript, LATEST)
    transcript.outputs[" ".join(command.split())] = output
    if _takes_output(parser):
        arguments["output"] = output
    return parser(device=transcript).parse(**arguments)


@cache
def _takes_output(parser: Any) -> bool:
    declared = inspect.getfullargspec(parser.cli)
    return "output" in declared.args + declared.kwonlyargs or declared.varkw is not None
