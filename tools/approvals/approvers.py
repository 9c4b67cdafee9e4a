"""Work out whom a step asks, and who is still able to decide."""

from collections.abc import Iterable, Iterator

from django.db.models import Exists, F, OuterRef, Q
from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.errors import PlatformError, listing
from agent_platform.tenancy.models import Role, User
from tools.approvals.models import Process, ProcessStep

NO_APPROVER = "APPROVAL_NO_APPROVER"
MAX_ASSIGNEES = 200

_IN_ROLE = User.roles.through.objects.filter(user=OuterRef("user"), role=OuterRef("role_id"))
ABLE = Q(user__is_active=True, user__tenant=F("tenant")) & (Q(role_id=None) | Exists(_IN_ROLE))
"""A filter for the tasks whose approver is active and, if asked in a role, still holds it."""


class Stuck(PlatformError):
    """The error for a step that has lost the approvers that it needs."""

    def __init__(self, cause: str) -> None:
        self.cause = cause
        self.fix = _("Restore its approvers, or deploy the process again with others.")
        super().__init__(NO_APPROVER, f"{cause} {self.fix}", status=409)


def to_ask(tenant_id: int, step: ProcessStep) -> list[User]:
    """Return the members whom this step would ask now. Raise `Stuck` if they could not pass it."""
    active = User.rows.of(tenant_id).filter(is_active=True).order_by("username")
    if role := step["role"]:
        if members := list(active.filter(roles=role["id"])):
            return members
        if Role.rows.of(tenant_id).filter(pk=role["id"]).exists():
            message = _("Nobody can decide the step “%(step)s”: the role %(role)s has no active member.")
        else:
            message = _("Nobody can decide the step “%(step)s”: the role %(role)s has been deleted.")
        raise Stuck(message % {"step": step["name"], "role": role["name"]})
    found = active.in_bulk([user["id"] for user in step["users"]])
    absent = [user["name"] for user in step["users"] if user["id"] not in found]
    check_passable(step, len(found), absent)
    return list(found.values())


def active_members(tenant_id: int, names: list[str]) -> list[User]:
    """Return the active members among these names, which match exactly whatever the database's collation."""
    alike = User.rows.of(tenant_id).filter(is_active=True, username__in=map(surrogates.escape, names))
    return [user for user in alike.order_by("username") if user.username in names]


def members_named(tenant_id: int, names: list[str]) -> list[User]:
    """Return the active members with exactly these names, or refuse them all if one is missing."""
    if not 0 < len(names) <= MAX_ASSIGNEES:
        raise PlatformError(
            "REQUEST_INVALID", _("Name from 1 to %(most)d members.") % {"most": MAX_ASSIGNEES}
        )
    members = active_members(tenant_id, names)
    if absent := set(names) - {user.username for user in members}:
        message = _("No active member has the user name %(names)s. Check the spelling, or activate them.")
        raise PlatformError("ASSIGNEE_UNKNOWN", message % {"names": listing(name[:150] for name in absent)})
    return members


def check_passable(step: ProcessStep, able: int, absent: Iterable[str]) -> None:
    """Raise `Stuck` if too few approvers are left. In the mode `all`, a single absent one is too many."""
    if not (absent := list(absent)) or (able and step["mode"] == "any"):
        return
    facts = {"step": step["name"], "names": listing(absent), "role": step["role"] and step["role"]["name"]}
    verdict = (
        _("The step “%(step)s” needs everyone's approval, and cannot get it.")
        if able
        else _("Nobody can decide the step “%(step)s”.")
    )
    cause = (
        _("No longer active in the role %(role)s: %(names)s.")
        if step["role"]
        else _("Deactivated or deleted: %(names)s.")
    )
    raise Stuck(f"{verdict % facts} {cause % facts}")


def obstacles(process: Process) -> Iterator[Stuck]:
    """Yield an error for each step that would fail an approval that started now."""
    for step in process.steps:
        try:
            to_ask(process.tenant_id, step)
        except Stuck as stuck:
            yield stuck
