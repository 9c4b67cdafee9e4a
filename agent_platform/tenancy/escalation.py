"""Prevent privilege escalation: nobody may grant, or take over, more permissions than they hold."""

from collections.abc import Iterable

from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User


def holds_all(identity: Identity | None, permissions: Iterable[str]) -> bool:
    return identity is not None and all(map(identity.can, permissions))


def may_manage(actor: User, identity: Identity | None, member: User) -> bool:
    """Return whether `actor` may edit this member.

    Setting a password or issuing a token lets one act as them.
    """
    if actor.is_superuser:
        return True
    if identity is None or member.is_superuser or member.tenant_id != identity.tenant_id:
        return False
    if identity.is_admin:
        return True
    return not member.is_tenant_admin and holds_all(identity, member.identity().permissions)
