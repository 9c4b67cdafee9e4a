"""Nobody gives away, or takes over, more than they hold themselves."""

from collections.abc import Iterable

from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User


def holds_all(identity: Identity | None, permissions: Iterable[str]) -> bool:
    return identity is not None and all(map(identity.can, permissions))


def may_manage(actor: User, identity: Identity | None, member: User) -> bool:
    """Whoever can set a member's password or issue their token can act as them."""
    if actor.is_superuser:
        return True
    if identity is None or member.is_superuser or member.tenant_id != identity.tenant_id:
        return False
    if identity.is_admin:
        return True
    return not member.is_tenant_admin and holds_all(identity, member.identity().permissions)
