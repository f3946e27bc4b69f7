from genie.utils.dq import QDict

__all__ = ["QDict"]
