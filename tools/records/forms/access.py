"""The five permissions of each published form, and who holds them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

from django.utils.translation import gettext_lazy as _

from agent_platform.tenancy.models import Role, User
from tools.records.models import Form

Verb = Literal["query", "create", "update", "delete", "export"]

_LABELS: dict[Verb, object] = {
    "query": _("View the rows of %(form)s"),
    "create": _("Add rows to %(form)s"),
    "update": _("Change the rows of %(form)s"),
    "delete": _("Delete the rows of %(form)s"),
    "export": _("Export the rows of %(form)s"),
}
VERBS = tuple(_LABELS)


def permission(code: str, verb: Verb) -> str:
    return f"form:{code}:{verb}"


def permissions(code: str) -> list[str]:
    return [permission(code, verb) for verb in VERBS]


def catalogue(tenant_id: int) -> dict[str, str]:
    forms = Form.rows.of(tenant_id).exclude(published_name="").values_list("code", "published_name")
    return {
        permission(code, verb): str(label) % {"form": name}
        for code, name in forms
        for verb, label in _LABELS.items()
    }


def holders(tenant_id: int, code: str) -> Iterator[Role | User]:
    """The roles and members that were themselves given any of the form's permissions."""
    names = set(permissions(code))
    everyone: list[Role | User] = [*Role.rows.of(tenant_id), *User.rows.of(tenant_id)]
    return (holder for holder in everyone if names.intersection(holder.permissions))


def members(tenant_id: int, code: str) -> list[User]:
    """The active members, administrators aside, who hold any of the form's permissions."""
    names = set(permissions(code))
    active = User.rows.of(tenant_id).filter(is_active=True, is_tenant_admin=False, is_superuser=False)
    return [
        user
        for user in active.prefetch_related("roles")
        if not names.isdisjoint(chain(user.permissions, *(role.permissions for role in user.roles.all())))
    ]


def grant(tenant_id: int, code: str, user_id: int, role_ids: Iterable[int]) -> None:
    for holder in _locked(tenant_id, [user_id], role_ids):
        holder.permissions = list(dict.fromkeys([*holder.permissions, *permissions(code)]))
        holder.save(update_fields=["permissions"])


def revoke(tenant_id: int, code: str) -> None:
    found = list(holders(tenant_id, code))
    user_ids = [each.pk for each in found if isinstance(each, User)]
    for holder in _locked(tenant_id, user_ids, [each.pk for each in found if isinstance(each, Role)]):
        holder.permissions = [name for name in holder.permissions if name not in permissions(code)]
        holder.save(update_fields=["permissions"])


def _locked(tenant_id: int, user_ids: Iterable[int], role_ids: Iterable[int]) -> list[Role | User]:
    """Lock order: the form, members, roles."""
    return [
        *User.rows.of(tenant_id).select_for_update().filter(pk__in=user_ids).order_by("pk"),
        *Role.rows.of(tenant_id).select_for_update().filter(pk__in=role_ids).order_by("pk"),
    ]
