"""Turns results into Markdown and a chart."""

import math
from dataclasses import dataclass
from html import escape

from bench.measure import Row


@dataclass
class Section:
    """`method` opens with the section's title."""

    method: str
    rows: list[Row]
    table: str = ""


def amount(value: float, unit: str) -> str:
    if unit == "s" and abs(value) < 1:
        value, unit = (value * 1e6, "µs") if abs(value) < 1e-3 else (value * 1e3, "ms")
    digits = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{digits}{unit}" if unit in ("/s", "x") else f"{digits} {unit}"


def line(row: Row) -> str:
    theirs = "" if row.theirs is None else f"{amount(row.theirs, row.unit)}, {row.peer}"
    ratio = "" if row.ratio is None else amount(row.ratio, "x")
    goal = ""
    if row.goal is not None:
        goal = f"under {amount(row.goal, row.unit)}" if row.ratio is None else amount(row.goal, "x")
        goal += "" if row.is_met else ", **missed**"
    return f"| {row.what} | {amount(row.ours, row.unit)} | {theirs} | {ratio} | {goal} |"


def markdown(sections: list[Section], machine: str) -> str:
    parts = [
        "# Benchmarks",
        f"`make bench` writes this page from one run of a release build, here on {machine}."
        " It installs the peers, and needs root for the labs. Compiled components are cached, as they are after a first"
        " use. Absolute times move between machines and runs; compare the ratios.",
        "![How many times better netsluice is than each peer](benchmarks.svg)",
    ]
    for section in sections:
        title, method = section.method.strip().split("\n\n", 1)
        heading = "| | netsluice | Peer | Ratio | Goal |\n|---|---|---|---|---|"
        parts += [f"## {title.rstrip('.')}", method, section.table or "\n".join([heading, *map(line, section.rows)])]
    return "\n\n".join(parts) + "\n"


def chart(sections: list[Section]) -> str:
    """A bar for each ratio, on a logarithmic scale, with a mark at its goal."""
    ratios = [(row, row.ratio) for section in sections for row in section.rows if row.ratio]
    height = 20 * len(ratios) + 40

    def x(ratio: float) -> float:
        return round(570 + 110 * math.log10(min(max(ratio, 0.2), 1000)), 1)

    shapes = [f'<rect width="960" height="{height}" fill="white"/>']
    for mark in (1, 10, 100, 1000):
        shapes.append(f'<path d="M{x(mark)} 22V{height}" stroke="#ccc"/><text x="{x(mark) - 6}" y="16">{mark}x</text>')
    for place, (row, ratio) in enumerate(ratios):
        y, (left, right) = 30 + 20 * place, sorted((x(1), x(ratio)))
        label = escape(f"{row.what.split(' (')[0]}, against {row.peer}".replace("`", ""))
        shapes += [
            f'<text x="485" y="{y + 11}" text-anchor="end">{label}</text>',
            f'<path d="M{left} {y + 7}H{right}" stroke-width="13" stroke="{"#3a78b5" if row.is_met else "#d9822b"}"/>',
            f'<text x="{max(right, x(row.goal or 1)) + 6}" y="{y + 11}">{amount(ratio, "x")}</text>',
        ]
        if row.goal:
            shapes.append(f'<path d="M{x(row.goal)} {y - 1}v16" stroke="black" stroke-width="2"/>')
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 960 {height}" font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
