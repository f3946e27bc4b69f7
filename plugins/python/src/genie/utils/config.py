"""A configuration as a tree of its lines."""

from typing import Any


class Config:
    def __init__(self, config: str) -> None:
        self._text = config
        self.config: dict[str, Any] = {}

    def tree(self) -> None:
        """Fills `config`: each line is a key, holding the lines indented below it."""
        open_blocks = [(-1, self.config)]
        for line in self._text.splitlines():
            text = line.strip()
            if not text or text.startswith("!"):
                continue
            indent = len(line) - len(line.lstrip())
            while open_blocks[-1][0] >= indent:
                open_blocks.pop()
            open_blocks.append((indent, open_blocks[-1][1].setdefault(text, {})))

    def to_dict(self) -> dict[str, Any]:
        return self.config
