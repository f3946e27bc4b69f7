"""Finds the model of a feature."""

from sandbox.lookup import find_model as get_ops

__all__ = ["get_ops", "get_ops_exclude"]


def get_ops_exclude(feature: str, device: object) -> list[str]:
    return list(get_ops(feature, device).exclude)
