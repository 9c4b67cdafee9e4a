from tools.approvals.admin import instances, processes

__all__ = ["instances", "processes"]
