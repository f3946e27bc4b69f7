"""Profiles. One whose name is a path outlasts the run, as its file does under Genie, but only for its caller."""

import json
import os
from datetime import UTC, datetime
from typing import Any

from sandbox import files, host
from sandbox.encoding import to_json

Profile = dict[str, dict[str, Any]]
"""Each device's features, and what was learned of them."""


class Profiles:
    def __init__(self) -> None:
        self._of_this_run: dict[str, str] = {}

    def save(self, name: str, profile: Profile) -> None:
        text = to_json({"taken": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC", "devices": profile})
        if "/" in name:
            host.store(_key(name), text)
        else:
            self._of_this_run[name] = text

    def load(self, name: str, device: str) -> tuple[dict[str, Any], str]:
        """The device's features, and when they were learned."""
        text = self._of_this_run.get(name) or host.stored(_key(name))
        if text is None:
            rule = 'only one whose name is a path, such as "./before", outlasts its run'
            cause = "a file that Genie pickled is not read, so take it again" if os.path.isfile(name) else rule
            raise LookupError(f"there is no profile named {name!r}: {cause}")
        saved = json.loads(text)
        if device not in saved["devices"]:
            raise LookupError(f"the profile {name!r} does not hold {device}")
        return saved["devices"][device], saved["taken"]


def _key(name: str) -> str:
    return f"profile/{os.path.relpath(name, files.FOLDER)}"
