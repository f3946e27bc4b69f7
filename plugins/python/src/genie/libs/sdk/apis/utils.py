"""Units of size and time."""

import re

_FACTORS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9}
_SECONDS = {"y": 365 * 86400, "w": 7 * 86400, "d": 86400, "h": 3600}


def unit_convert(value: str, unit: str | None = None) -> float:
    """`unit_convert("123K", "M")` is 0.123."""
    number = value.rstrip("KMG")
    return float(number) * _FACTORS[value[len(number) :]] / _FACTORS[unit or ""]


def time_to_int(text: str) -> int | None:
    """The seconds in `01:30`, `01:30:00`, `2d10h`, `1w2d` or `1y3w`."""
    if re.fullmatch(r"\d+:\d+(:\d+)?", text):
        return sum(int(count) * unit for count, unit in zip(text.split(":"), (3600, 60, 1), strict=False))
    if re.fullmatch(r"(\d+[ywdh]){2}", text):
        return sum(int(count) * _SECONDS[unit] for count, unit in re.findall(r"(\d+)(\D)", text))
    return None
