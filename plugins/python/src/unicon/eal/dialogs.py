"""Dialogs can be described, but none is followed: a command that asks a question fails."""


class Statement:
    def __init__(self, pattern: str = "", *_arguments: object, **_options: object) -> None:
        self.pattern = pattern


class Dialog:
    def __init__(self, statements: list[object] | None = None) -> None:
        self.statements = list(statements or [])

    def append(self, statement: object) -> None:
        self.statements.append(statement)

    def __add__(self, other: "Dialog") -> "Dialog":
        return Dialog(self.statements + other.statements)
