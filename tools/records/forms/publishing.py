"""Publishes a form: its draft goes live under a menu, and the publisher and roles get its permissions."""

from collections.abc import Sequence
from contextlib import nullcontext
from copy import copy
from typing import NamedTuple

from django.db import transaction

from agent_platform.resources import protection
from agent_platform.tenancy.grants import grant
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import Role
from tools.changes import Rehearsal
from tools.records.forms import checks, drafts, grantable, lookup, specs
from tools.records.forms.details import GainedPermissions
from tools.records.forms.lookup import IdOrCode
from tools.records.models import Form

PERMISSION = "agent:form:publish"


class PublishResult(NamedTuple):
    form: Form
    permissions: list[str]
    """The permissions that the publisher and the roles were granted."""


@transaction.atomic
def publish(
    identity: Identity,
    reference: IdOrCode,
    menu: str | None = None,
    role_ids: Sequence[int] = (),
    *,
    revision: int | None = None,
) -> PublishResult:
    """Publish a form's draft, and return it with the permissions that were granted.

    A `menu` of None keeps the form where it is. `revision` is that of the draft that a person was shown.
    """
    identity.require(PERMISSION)
    form = lookup.hold(identity, reference)
    if revision is not None:
        drafts.check_revision(form, revision)
    outcome = _checked(Rehearsal(identity), form, menu, role_ids)
    # Nothing can rely yet on a form that has never been published.
    with protection.saving(identity, outcome.form) if form.published else nullcontext():
        outcome.form.save()
    grant(identity.tenant_id, outcome.permissions, identity.user_id, role_ids)
    return outcome


def rehearse(
    rehearsal: Rehearsal, reference: IdOrCode, menu: str | None, role_ids: Sequence[int]
) -> PublishResult:
    rehearsal.identity.require(PERMISSION)
    form = lookup.find(rehearsal, reference)
    outcome = _checked(rehearsal, form, menu, role_ids)
    if form.published not in ("", outcome.form.published):
        protection.check_planned(rehearsal.identity, outcome.form)
    rehearsal.grant(*outcome.permissions)
    lookup.note(rehearsal, outcome.form)
    return outcome


def _checked(rehearsal: Rehearsal, form: Form, menu: str | None, role_ids: Sequence[int]) -> PublishResult:
    checks.refuse(
        [
            *checks.menu(form.tenant_id, menu),
            *checks.roles(form.tenant_id, role_ids),
            # The table may have changed since the draft was saved.
            *checks.design(specs.parse(form.draft), form.table.spec),
        ]
    )
    permissions, form = grantable.permissions(rehearsal, form), copy(form)
    form.published_name, form.published = form.name, form.draft
    if menu is not None:
        form.menu = checks.menu_named(form.tenant_id, menu)
    return PublishResult(form, permissions)


def grants(identity: Identity, names: list[str], role_ids: Sequence[int]) -> list[GainedPermissions]:
    """List who would gain which of these permissions, as they lack them now."""
    gains = [("member", identity.username, [name for name in names if not identity.can(name)])]
    for role in Role.rows.of(identity.tenant_id).filter(pk__in=role_ids).order_by("name"):
        gains.append(("role", role.name, [name for name in names if name not in role.permissions]))
    return [
        GainedPermissions(to=kind, name=name, permissions=gained) for kind, name, gained in gains if gained
    ]


def opened_forms(form: Form) -> list[str]:
    """Return the codes of the published forms over this form's table, whose rows it would open too."""
    published = Form.rows.of(form.tenant_id).filter(table_id=form.table_id).exclude(published_name="")
    return list(published.order_by("key").values_list("code", flat=True))
