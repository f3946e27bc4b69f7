"""Names the keys that `pyats.utils.objects.find` matched."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pyats.utils.objects import Match


class GroupKeys:
    @staticmethod
    def group_keys(reqs: Sequence[Sequence[Any]], source: Iterable[Match], **_options: object) -> list[dict[str, Any]]:
        """For each match, the key or value that each named group stood for."""
        return [
            {
                group[1]: key
                for path in reqs
                for part, key in zip(path, [*match.path, match.value], strict=False)
                if (group := re.match(r"\(\?P<(\w+)>", str(part)))
            }
            for match in source
        ]
