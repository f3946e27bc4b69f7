"""The base class of every Genie parser."""

import re
from typing import Any

from unicon.core.errors import CommandRejected

from genie.utils.dq import QDict

from .util.exceptions import InvalidCommandError, SchemaEmptyParserError
from .util.schemaengine import Schema

__all__ = ["MetaParser"]


class MetaParser:
    schema: Any = None
    exclude: list[str] = []

    def __init__(self, device: Any, *, context: str | list[str] = "cli", **attributes: Any) -> None:
        self.device = device
        self.context = [context] if isinstance(context, str) else context
        vars(self).update(attributes)

    def parse(self, *, warn_unsupported_keys: bool = False, **arguments: Any) -> Any:
        """Runs the parser's `cli` method, or that of another context, and checks the result against `schema`."""
        context = arguments.pop("context", None) or self.context[0]
        try:
            parsed = getattr(self, context)(**arguments)
        except CommandRejected as rejection:
            raise InvalidCommandError(str(rejection)) from rejection
        if not parsed:
            raise SchemaEmptyParserError(parsed)
        if self.schema:
            parsed = Schema(self.schema).validate(parsed, warn_unsupported_keys=warn_unsupported_keys)
        return QDict(parsed) if isinstance(parsed, dict) else parsed


# Parsers compile their patterns on every call, and the largest have more than the usual 512.
re._MAXCACHE = 8192  # type: ignore[attr-defined]
