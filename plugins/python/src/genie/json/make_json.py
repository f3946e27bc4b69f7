"""Indexes third-party parser packages, which the sandbox does not hold."""


class MakeParsers:
    """The base of a class that Cisco's command lookup defines."""
