"""Queries, comparisons and waiting."""

from .dq import Dq

__all__ = ["Dq"]
