"""Why a parser gave no result."""

from pyats.utils.exceptions import (
    SchemaError,
    SchemaMissingKeyError,
    SchemaTypeError,
    SchemaUnsupportedKeyError,
    SchemaValueError,
)

__all__ = [
    "InvalidCommandError",
    "SchemaEmptyParserError",
    "SchemaError",
    "SchemaMissingKeyError",
    "SchemaTypeError",
    "SchemaUnsupportedKeyError",
    "SchemaValueError",
]


class SchemaEmptyParserError(Exception):
    def __init__(self, data: object = None, command: str = "") -> None:
        super().__init__("Parser Output is empty")
        self.data = data
        self.command = command


class InvalidCommandError(Exception):
    """The device does not accept the parser's command."""
