"""The settings of pyats.conf, of which the sandbox has none."""

configuration: dict[str, str] = {}
