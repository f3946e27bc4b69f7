"""A test holds no secrets, so these only pass its placeholders along."""


class SecretString(str):
    @classmethod
    def from_plaintext(cls, text: str) -> "SecretString":
        return cls(text)

    @property
    def plaintext(self) -> str:
        return str(self)


def to_plaintext(secret: object) -> str:
    return str(secret)
