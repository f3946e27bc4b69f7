"""Python values as JSON, whatever a parser or a model put in them."""

import json
from typing import Any


def to_json(value: object) -> str:
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError):
        return json.dumps(_tidy(value), default=_plain, separators=(",", ":"))


def key_text(key: object) -> str:
    """A dictionary key as JSON has it."""
    return json.dumps(key) if key is None or isinstance(key, bool) else str(key)


def _plain(value: Any) -> object:
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    return value.to_dict() if hasattr(value, "to_dict") else str(value)


_ENCODER = json.JSONEncoder(default=_plain, separators=(",", ":"), allow_nan=False)


def _tidy(value: object) -> object:
    """The slow way, for keys and numbers that JSON lacks."""
    if isinstance(value, dict):
        return {key_text(key): _tidy(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_tidy(item) for item in value]
    return str(value) if isinstance(value, float) and value - value != 0 else value
