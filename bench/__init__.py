"""Runs netsluice and its peers side by side, and writes docs/benchmarks.md."""
