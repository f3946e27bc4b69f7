"""The selection in force. A script may change it while it runs."""

from typing import Any

uids: Any = None
groups: Any = None
pdb = False
