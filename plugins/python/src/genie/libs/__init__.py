"""Spans two places: our stand-ins, and Cisco's `parser` and `ops`, which the sandbox adds to `__path__`."""
