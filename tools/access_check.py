"""Shows an administrator which of the gateway's six checks a member passes, by asking the gateway itself."""

from dataclasses import dataclass
from typing import Literal

from django.utils.translation import gettext_lazy as _

from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from agent_platform.tenancy.scoping import find
from tools.gateway import Gateway

DIAGNOSE = "agent:tool:diagnose"
Verdict = Literal["PASSED", "FAILED", "NOT_CHECKED"]

_CHECKS = [
    (_("The member is active"), ["AGENT_NO_LOGIN_CONTEXT"]),
    (_("There is a tenant"), ["AGENT_NO_TENANT_CONTEXT"]),
    (_("The member belongs to it"), ["AGENT_CROSS_TENANT_DENIED"]),
    (_("The tenant's switch is on"), ["AGENT_DISABLED"]),
    (_("The tool exists and is enabled"), ["AGENT_TOOL_NOT_FOUND", "AGENT_TOOL_DISABLED"]),
    (_("The member holds its permissions"), ["AGENT_PERMISSION_DENIED"]),
]


@dataclass(frozen=True, slots=True)
class Check:
    number: int
    name: str
    outcome: Verdict
    error: str | None = None
    message: str | None = None


def replay(identity: Identity, tool: str, user_id: int) -> list[Check]:
    identity.require(DIAGNOSE)
    find(User.rows.of(identity.tenant_id), "MEMBER_NOT_FOUND", id=user_id)
    refusal = None
    try:
        Gateway(user_id, identity.tenant_id).authorize(tool)
    except PlatformError as error:
        refusal = error
    checks: list[Check] = []
    outcome: Verdict = "PASSED"
    for number, (name, codes) in enumerate(_CHECKS, 1):
        if refusal and refusal.code in codes:
            checks.append(Check(number, str(name), "FAILED", refusal.code, refusal.message))
            outcome = "NOT_CHECKED"
        else:
            checks.append(Check(number, str(name), outcome))
    if refusal and outcome == "PASSED":
        raise refusal
    return checks
