"""The five permissions of each published form, and who holds them."""

from itertools import chain
from typing import Literal

from django.utils.translation import gettext_lazy as _

from agent_platform.tenancy import grants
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


def labels(code: str, name: str) -> dict[str, str]:
    """Put each permission of the form with this code and name into words."""
    return {permission(code, verb): str(label) % {"form": name} for verb, label in _LABELS.items()}


def catalogue(tenant_id: int) -> dict[str, str]:
    forms = Form.rows.of(tenant_id).exclude(published_name="").values_list("code", "published_name")
    return {key: label for code, name in forms for key, label in labels(code, name).items()}


def holders(tenant_id: int, code: str) -> list[Role | User]:
    return grants.holders(tenant_id, permissions(code))


def members(tenant_id: int, code: str) -> list[User]:
    """Return the active members, administrators aside, who hold any of the form's permissions."""
    names = set(permissions(code))
    active = User.rows.of(tenant_id).filter(is_active=True, is_tenant_admin=False, is_superuser=False)
    return [
        user
        for user in active.prefetch_related("roles")
        if not names.isdisjoint(chain(user.permissions, *(role.permissions for role in user.roles.all())))
    ]
