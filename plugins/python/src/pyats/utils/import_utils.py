"""Entry points, through which installed packages would add parsers."""


def get_entry_points(_group: str) -> list[object]:
    return []
