"""Checks a parser's result against its schema.

A schema is a dictionary of schemas, a type, a function that converts the value, one of the classes
below, or a value that must be equalled.
"""

import typing
from collections.abc import Callable

from .exceptions import SchemaError, SchemaMissingKeyError, SchemaTypeError, SchemaUnsupportedKeyError, SchemaValueError

Value = typing.Any


class Schema:
    def __init__(self, schema: Value, description: str | None = None) -> None:
        self.schema = schema
        self.description = description

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.schema!r})"

    def validate(self, data: Value, warn_unsupported_keys: bool = False, **_options: object) -> Value:
        """Returns the data, with any conversions made."""
        return _Checker(warn_unsupported_keys).check(self, data)

    def apply(self, data: Value, checker: "_Checker") -> Value:
        return checker.check(self.schema, data)


class Optional(Schema):
    """A key that may be absent."""


class Required(Schema):
    """A key that must be present, as plain keys must."""


class Default(Schema):
    def __init__(self, schema: Value, default: Value) -> None:
        super().__init__(schema)
        self.default = default


class Any(Schema):
    """Any value; as a key, any number of keys."""

    def __init__(self, schema: Value = "*", description: str | None = None) -> None:
        super().__init__(schema, description)

    def apply(self, data: Value, checker: "_Checker") -> Value:
        return data


class And(Schema):
    def __init__(self, *schemas: Value) -> None:
        super().__init__(schemas)

    def apply(self, data: Value, checker: "_Checker") -> Value:
        for schema in self.schema:
            data = checker.check(schema, data)
        return data


class Or(Schema):
    def __init__(self, *schemas: Value) -> None:
        super().__init__(schemas)

    def apply(self, data: Value, checker: "_Checker") -> Value:
        for schema in self.schema:
            try:
                return checker.check(schema, data)
            except SchemaError:
                continue
        raise SchemaValueError(f"{data!r} is none of {self.schema}")


class Use(Schema):
    def apply(self, data: Value, checker: "_Checker") -> Value:
        return _convert(self.schema, data)


class ListOf(Schema):
    def apply(self, data: Value, checker: "_Checker") -> Value:
        return [checker.check(self.schema, item) for item in checker.check(list, data)]


class _Keys:
    """The keys of one dictionary schema, sorted by how they are matched."""

    def __init__(self, schema: dict[Value, Value]) -> None:
        self.source = dict(schema)
        self.literal: dict[Value, Value] = {}
        self.patterns: list[tuple[Value, Value]] = []
        self.required: set[Value] = set()
        self.required_patterns: list[Value] = []
        for key, value in schema.items():
            inner = key.schema if type(key) in (Optional, Required) else key
            required = not isinstance(key, (Optional, Any))
            if isinstance(inner, Schema) or callable(inner):
                self.patterns.append((inner, value))
                self.required_patterns += [inner] * required
            elif required:
                self.literal[inner] = value
                self.required.add(inner)
            else:
                self.literal.setdefault(inner, value)


_MAX_KNOWN_SCHEMAS = 20_000
_known_keys: dict[int, _Keys] = {}


def _keys_of(schema: dict[Value, Value]) -> _Keys:
    """Sorting a schema's keys takes longer than most parses, so it is done again only if the schema has changed."""
    keys = _known_keys.get(id(schema))
    if keys is None or keys.source != schema:
        if len(_known_keys) >= _MAX_KNOWN_SCHEMAS:
            _known_keys.clear()
        keys = _known_keys[id(schema)] = _Keys(schema)
    return keys


class _Checker:
    def __init__(self, allow_unknown_keys: bool) -> None:
        self.allow_unknown_keys = allow_unknown_keys

    def check(self, schema: Value, data: Value) -> Value:
        if isinstance(schema, type):
            if not isinstance(data, schema):
                raise SchemaTypeError(f"{data!r} is not of type {schema.__name__}")
            return data
        if isinstance(schema, dict):
            return self.check_dict(schema, data if type(data) is dict else self.check(dict, data))
        if isinstance(schema, Schema):
            return schema.apply(data, self)
        if callable(schema):
            return _convert(schema, data)
        if schema != data:
            raise SchemaValueError(f"{data!r} is not {schema!r}")
        return data

    def check_dict(self, schema: dict[Value, Value], data: dict[Value, Value]) -> dict[Value, Value]:
        keys = _keys_of(schema)
        missing = [*keys.required.difference(data)] if keys.required else []
        for pattern in keys.required_patterns:
            if not any(self.fits(pattern, key) for key in data):
                missing.append(pattern)
        if missing:
            raise SchemaMissingKeyError(f"Missing keys: {missing}")

        checked, literal = dict(data), keys.literal
        for key, value in data.items():
            expected = literal[key] if key in literal else self.schema_for(key, keys)
            if type(value) is not expected:
                try:
                    checked[key] = self.check(expected, value)
                except SchemaError as error:
                    error.path.insert(0, key)
                    raise
        return checked

    def schema_for(self, key: Value, keys: _Keys) -> Value:
        for pattern, schema in keys.patterns:
            if type(pattern) is Any or self.fits(pattern, key):
                return schema
        if self.allow_unknown_keys:
            return object
        raise SchemaUnsupportedKeyError(f"Unsupported keys: {[key]}")

    def fits(self, schema: Value, data: Value) -> bool:
        try:
            self.check(schema, data)
        except SchemaError:
            return False
        return True


def _convert(function: Callable[[Value], Value], data: Value) -> Value:
    try:
        return function(data)
    except Exception as error:
        raise SchemaValueError(f"{data!r} was refused: {error}") from error
