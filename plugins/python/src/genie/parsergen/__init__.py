"""Reads tables whose columns line up with their headings."""

import re
from collections.abc import Sequence
from typing import Any

from sandbox.absent import names_of

_RULE = re.compile(r"[\s\-=+_*|]*")


class oper_fill_tabular:
    """`entries` holds the rows, nested by the columns that `index` names.

    Headings are patterns; a list of lists describes a heading of several lines.
    """

    def __init__(
        self,
        device: Any = None,
        show_command: str | None = None,
        *,
        header_fields: Sequence[Any],
        label_fields: Sequence[str] | None = None,
        index: int | Sequence[int] = 0,
        table_terminal_pattern: str | None = None,
        skip_line: str | None = None,
        right_justified: bool = False,
        delimiter: str = "",
        device_output: str | None = None,
        device_os: str | None = None,
    ) -> None:
        output = device.execute(show_command) if device_output is None else device_output
        rows = [header_fields] if isinstance(header_fields[0], str) else header_fields
        gap = rf"[\s{re.escape(delimiter)}]"
        headings = [_heading_pattern(row, gap) for row in rows]
        labels = label_fields or [" ".join(filter(None, column)) for column in zip(*rows, strict=True)]
        key_columns = [index] if isinstance(index, int) else index

        self.entries: dict[str, Any] = {}
        lines = [line.expandtabs() + "\n" for line in output.splitlines()]
        columns: list[slice] = []
        has_rows = False
        position = 0
        while position < len(lines):
            line = lines[position]
            if found := _columns(headings, lines[position : position + len(headings)], right_justified):
                columns, has_rows = found, False
                position += len(headings) - 1
            elif has_rows and table_terminal_pattern and re.search(table_terminal_pattern, line):
                columns = []
            elif columns and not _RULE.fullmatch(line) and not (skip_line and re.search(skip_line, line)):
                cells = [line[column].strip().strip(delimiter).strip() for column in columns]
                self._add([cells[column] for column in key_columns], dict(zip(labels, cells, strict=False)))
                has_rows = True
            position += 1

    def _add(self, keys: list[str], row: dict[str, str]) -> None:
        branch = self.entries
        for key in keys[:-1]:
            branch = branch.setdefault(key, {})
        branch[keys[-1]] = row


def _heading_pattern(fields: Sequence[str], gap: str) -> re.Pattern[str]:
    groups = (f"(?P<column{number}>{field})" for number, field in enumerate(fields))
    return re.compile(f"{gap}*".join(groups) + f"{gap}*$")


def _columns(headings: list[re.Pattern[str]], lines: list[str], right_justified: bool) -> list[slice]:
    """Where the columns lie, if the lines are the heading."""
    matches = [match for heading, line in zip(headings, lines, strict=False) if (match := heading.search(line))]
    if len(matches) < len(headings):
        return []
    names = [name for name in headings[0].groupindex if name.startswith("column")]
    spans = [[match.span(name) for match in matches if match[name]] or [matches[0].span(name)] for name in names]
    if right_justified:
        borders = [max(end for _, end in column) for column in spans[:-1]]
    else:
        borders = [min(start for start, _ in column) for column in spans[1:]]
    return [slice(start, end) for start, end in zip([0, *borders], [*borders, None], strict=True)]


__getattr__ = names_of(__name__)
