"""Decoration for log messages."""


def banner(message: str, width: int = 80, **_style: object) -> str:
    rule = f"+{'-' * (width - 2)}+"
    return "\n".join([rule, *(f"|{line.center(width - 2)}|" for line in str(message).splitlines()), rule])


def title(message: str, width: int = 80, **_style: object) -> str:
    return f" {message} ".center(width, "=")
