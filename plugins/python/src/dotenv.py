"""Stands in for python-dotenv. A test never sees `.env`: the host reads it, and logs in for the test."""


def load_dotenv(*_path: object, **_options: object) -> bool:
    return False


def find_dotenv(*_name: object, **_options: object) -> str:
    return ""
