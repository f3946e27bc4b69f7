"""The ways in which data can miss its schema."""


class SchemaError(Exception):
    def __init__(self, *arguments: object, **_details: object) -> None:
        super().__init__(*arguments)
        self.path: list[object] = []
        """The keys that lead to the fault."""

    def __str__(self) -> str:
        place = ".".join(map(str, self.path))
        return f"{place}: {super().__str__()}" if place else super().__str__()


class SchemaTypeError(SchemaError):
    pass


class SchemaValueError(SchemaError):
    pass


class SchemaMissingKeyError(SchemaError):
    pass


class SchemaUnsupportedKeyError(SchemaError):
    pass
