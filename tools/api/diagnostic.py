"""The route `/agent/gateway-diagnostic`, which says why a member cannot call a tool."""

from agent_platform.api.router import Router
from agent_platform.api.schemas import Id, Query, Reply
from agent_platform.tenancy.identity import Identity
from tools.access_check import DIAGNOSE, Verdict, replay

router = Router()


class DiagnosticQuery(Query):
    tool: str
    user_id: Id | None = None
    """The caller, if left out."""


class CheckView(Reply):
    number: int
    name: str
    outcome: Verdict
    error: str | None
    message: str | None


class DiagnosticView(Reply):
    tool: str
    user_id: int
    passed: bool
    checks: list[CheckView]


@router.get("gateway-diagnostic", DIAGNOSE)
def gateway_diagnostic(identity: Identity, query: DiagnosticQuery) -> DiagnosticView:
    """The gateway's six checks for a member and a tool. Nothing is called."""
    tool, user_id = query.tool.strip(), query.user_id or identity.user_id
    checks = [CheckView.model_validate(each) for each in replay(identity, tool, user_id)]
    return DiagnosticView(tool=tool, user_id=user_id, passed=checks[-1].outcome == "PASSED", checks=checks)
