"""Imported, and left unused, by a few parsers."""
