"""Check that a caller is an active member of a tenant that is switched on, before any tool or model call."""

from django.db.models import Exists, QuerySet
from django.utils.translation import gettext as _

from agent_platform.db.prepared import first, prepared
from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import AgentConfig, User


def admit(user_id: int | None, tenant_id: int | None) -> Identity:
    """Return the user's identity, read afresh, or raise if they may not act in this tenant now."""
    if user_id and tenant_id and (user := first(_admitted_user(user_id, tenant_id))):
        return user.identity()
    # One query admits a caller. The others find the reason for a refusal.
    user = first(_active_user(user_id)) if user_id else None
    if user is None:
        raise PlatformError(
            "AGENT_NO_LOGIN_CONTEXT",
            _("There is no active user to act as. An administrator can activate the account again."),
            status=401,
        )
    if tenant_id is None:
        raise PlatformError(
            "AGENT_NO_TENANT_CONTEXT", _("There is no tenant to act in. Act as a member of one."), status=403
        )
    if user.tenant_id != tenant_id:
        raise PlatformError(
            "AGENT_CROSS_TENANT_DENIED",
            _("%(user)s is not a member of this tenant.") % {"user": user.username},
            status=403,
        )
    if not _switched_on(tenant_id):
        raise PlatformError(
            "AGENT_DISABLED",
            _("Workflows are switched off for this tenant. An administrator can turn the switch on."),
            status=403,
        )
    return user.identity()


@prepared
def _admitted_user(user_id: int, tenant_id: int) -> QuerySet[User]:
    switched_on = Exists(AgentConfig.rows.of(tenant_id).filter(enabled=True))
    return User.rows.of(tenant_id).filter(switched_on, pk=user_id, is_active=True)


@prepared
def _active_user(user_id: int) -> QuerySet[User]:
    return User.rows.across_tenants().filter(pk=user_id, is_active=True)


@prepared
def _switched_on(tenant_id: int) -> QuerySet[AgentConfig, int]:
    return AgentConfig.rows.of(tenant_id).filter(enabled=True).values_list("pk", flat=True)
