"""Grant and revoke the permissions that are created and deleted with a resource, such as a form's."""

from collections.abc import Collection, Iterable

from agent_platform.tenancy.models import Role, User


def holders(tenant_id: int, names: Collection[str]) -> list[Role | User]:
    """Return the roles and members that were directly granted any of these permissions."""
    everyone: list[Role | User] = [*Role.rows.of(tenant_id), *User.rows.of(tenant_id)]
    return [holder for holder in everyone if not set(names).isdisjoint(holder.permissions)]


def grant(tenant_id: int, names: Collection[str], user_id: int, role_ids: Iterable[int]) -> None:
    for holder in _locked(tenant_id, [user_id], role_ids):
        holder.permissions = list(dict.fromkeys([*holder.permissions, *names]))
        holder.save(update_fields=["permissions"])


def revoke(tenant_id: int, names: Collection[str]) -> None:
    """Take these permissions from every role and member of the tenant."""
    found = holders(tenant_id, names)
    user_ids = [each.pk for each in found if isinstance(each, User)]
    for holder in _locked(tenant_id, user_ids, [each.pk for each in found if isinstance(each, Role)]):
        holder.permissions = [name for name in holder.permissions if name not in names]
        holder.save(update_fields=["permissions"])


def _locked(tenant_id: int, user_ids: Iterable[int], role_ids: Iterable[int]) -> list[Role | User]:
    """Lock and return these members and roles. The lock order is: the resource, members, roles."""
    return [
        *User.rows.of(tenant_id).select_for_update().filter(pk__in=user_ids).order_by("pk"),
        *Role.rows.of(tenant_id).select_for_update().filter(pk__in=role_ids).order_by("pk"),
    ]
