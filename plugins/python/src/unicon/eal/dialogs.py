"""Dialogs can be described, so that modules which mention them load, but a device refuses to follow one."""


class Statement:
    def __init__(self, pattern: str, *_arguments: object, **_options: object) -> None:
        self.pattern = pattern


class Dialog:
    def __init__(self, statements: list[object] | None = None) -> None:
        self.statements = statements or []
