from tests.approvals.conftest import approver, deploy, manager
from tests.interfaces.conftest import register

__all__ = ["approver", "deploy", "manager", "register"]
