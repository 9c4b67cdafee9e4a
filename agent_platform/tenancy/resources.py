"""Members, roles and secrets as resources."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform.resources import Entry, Inventory, Reference, ResourceKind, resource_kind
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import Role, Secret, User

# Whoever designs an approval process picks its approvers from all members and roles.
_DESIGNS_PROCESSES = "agent:process:create"
_READS_MEMBERS = "agent:member:query"


@resource_kind("members")
class MemberKind(ResourceKind[User]):
    """A reference with a role's id as its `purpose`, and no name, means any active member of that role."""

    model = User
    permissions = (_READS_MEMBERS, _DESIGNS_PROCESSES)
    key = "username"
    contract = ("username",)
    switches = ("is_active",)
    ignores_case = True

    def is_listed(self, identity: Identity, row: User) -> bool:
        return row.is_active and self.may_list(identity)

    def pick_entry(self, identity: Identity, row: User) -> Entry:
        return {"title": row.get_full_name() if identity.can(_READS_MEMBERS) else ""}

    def prompt_entry(self, identity: Identity, row: User) -> Entry:
        return contact_details(row) if identity.can(_READS_MEMBERS) else {"user": row.username}

    def why_unusable(self, row: User, reference: Reference, inventory: Inventory) -> tuple[str, str] | None:
        role = inventory.find("roles", int(reference.purpose)) if reference.purpose else None
        if reference.purpose and not (role and row.pk in role.member_ids):
            return _("The member %(name)s lacks the role.") % {"name": row.username}, _("Choose another.")
        if row.is_active:
            return None
        cause = _("The member %(name)s has been deactivated.") % {"name": row.username}
        return cause, _("Name another, or have an administrator activate them.")


def contact_details(user: User) -> dict[str, Any]:
    return {"user": user.username, "name": user.get_full_name(), "email": user.email}


@resource_kind("roles")
class RoleKind(ResourceKind[Role]):
    model = Role
    contract = ("name",)
    permissions = ("agent:role:query", _DESIGNS_PROCESSES, "agent:form:publish")
    ignores_case = True

    def pick_entry(self, identity: Identity, row: Role) -> Entry:
        return {"id": row.pk}

    def prompt_entry(self, identity: Identity, row: Role) -> Entry:
        return {"id": row.pk, "name": row.name}


@resource_kind("secrets")
class SecretKind(ResourceKind[Secret]):
    model = Secret
    contract = ("name", "hosts")
    permissions = ("agent:secret:query",)
    heading = "Stored secrets, each for these hosts"

    def rows(self, tenant_id: int) -> QuerySet[Secret]:
        return Secret.rows.of(tenant_id).order_by("name").defer("encrypted_value")

    def is_listed(self, identity: Identity, row: Secret) -> bool:
        return self.may_list(identity) and not row.name.startswith("webhook.")

    def prompt_entry(self, identity: Identity, row: Secret) -> Entry:
        return {"name": row.name, "hosts": row.hosts}

    def why_unusable(self, row: Secret, reference: Reference, inventory: Inventory) -> tuple[str, str] | None:
        if not reference.purpose or row.allows(reference.purpose):
            return None
        names = {"name": row.name, "host": reference.purpose}
        cause = _("The secret %(name)s may not be sent to %(host)s.") % names
        return cause, _("Have an administrator add that host to it, under Secrets.")
