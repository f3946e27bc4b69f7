"""Rewrites what Robot Framework 3 took and later versions refuse: headings without their space, and `:FOR`."""

import re

_HEADING = re.compile(r"^\*+ *test *cases? *\**(?=[ \t]*$)", re.IGNORECASE | re.MULTILINE)
_LOOP = re.compile(
    r"^([ \t]+): ?FOR\b(.*\n(?:(?:[ \t]*(?:#.*)?\n)*[ \t]+(?:\\|\.\.\.)(?:[ \t].*)?\n)*)", re.IGNORECASE | re.MULTILINE
)
_BODY_MARK = re.compile(r"^([ \t]+)\\(?=\s)", re.MULTILINE)


def upgraded(source: str) -> str:
    source = _HEADING.sub("*** Test Cases ***", source if source.endswith("\n") else f"{source}\n")
    return _LOOP.sub(lambda loop: f"{loop[1]}FOR{_BODY_MARK.sub(_indent, loop[2])}{loop[1]}END\n", source)


def _indent(mark: re.Match[str]) -> str:
    return mark[1]
