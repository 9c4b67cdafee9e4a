"""Hands an open gate to other people, and keeps the record of that."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.dispatch import receiver
from django.utils.translation import gettext as _

from agent_platform import clock, pubsub, surrogates
from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import find
from tools.approvals.approvers import members_named
from workflows import signals
from workflows.engine import lifecycle, transitions, waits
from workflows.executions.visibility import CANCEL
from workflows.interpreter.entries import ENDED, WaitKind
from workflows.models import Assignee, Execution, Reassignment, Wait


def stranded() -> Q:
    """Match the open gates that nobody can answer, because their assignees are deactivated or deleted."""
    present = Assignee.rows.across_tenants().filter(
        wait=OuterRef("pk"), tenant=OuterRef("tenant"), user__is_active=True
    )
    return Q(~Exists(present), kind=WaitKind.CONFIRM.value, closed_seq=None)


@transaction.atomic
def reassign(
    identity: Identity, execution_id: int, wait_id: int, names: list[str], comment: str = ""
) -> Execution:
    """Make these members a gate's assignees, in place of those that it has."""
    identity.require(CANCEL)
    # An answer takes this lock too, so it comes wholly before or after.
    runs = Execution.rows.of(identity.tenant_id).defer("variable_snapshot").select_for_update()
    execution = find(runs, "WORKFLOW_EXECUTION_NOT_FOUND", id=execution_id)
    wait = find(waits.without_text(execution.waits.all()), "WORKFLOW_WAIT_NOT_FOUND", id=wait_id)
    _check_open_gate(execution, wait)
    members, former = members_named(identity.tenant_id, names), list(wait.assignees.order_by("username"))
    newcomers = [member for member in members if member not in former]
    Assignee.of(wait).exclude(user__in=members).delete()
    Assignee.rows.of(wait.tenant_id).bulk_create(
        Assignee(tenant_id=wait.tenant_id, wait=wait, user=each, execution=execution, open_since=clock.now())
        for each in newcomers
    )
    record(identity, wait, [each.username for each in former], [each.username for each in members], comment)
    signals.wait_reassigned.send(Wait, wait=wait, newcomers=newcomers)
    return execution


def record(identity: Identity, wait: Wait, former: list[str], assignees: list[str], comment: str) -> None:
    """Note on a run that one of its gates or approval tasks has changed hands."""
    Reassignment(
        tenant_id=wait.tenant_id,
        execution_id=wait.execution_id,
        wait=wait,
        user_id=identity.user_id,
        username=identity.username,
        former=former,
        assignees=assignees,
        comment=surrogates.escape(comment),
        create_time=clock.now(),
    ).save()
    transaction.on_commit(lambda: pubsub.announce(transitions.topic(wait.execution_id)))


@receiver(signals.gate_asking)
def successors(tenant_id: int, execution_id: int | None, path: str, **_signal: Any) -> list[int]:
    """Return the active members to whom this step was reassigned, before a failure closed its wait."""
    if execution_id is None:
        return []
    records = Reassignment.rows.of(tenant_id).filter(execution=execution_id, wait__path=path)
    if (wait_id := records.order_by("pk").values_list("wait", flat=True).last()) is None:
        return []
    assignees = Assignee.rows.of(tenant_id).filter(wait=wait_id, user__is_active=True)
    return list(assignees.values_list("user", flat=True))


def _check_open_gate(execution: Execution, wait: Wait) -> None:
    if wait.kind == WaitKind.APPROVAL:
        message = _("This wait is an approval. Reassign one of its tasks at /agent/approval/reassign.")
        raise PlatformError("WORKFLOW_WAIT_NOT_A_GATE", message, status=409)
    if wait.kind != WaitKind.CONFIRM:
        message = _("This wait is of the kind %(kind)s, which has no assignees.") % {"kind": wait.kind}
        raise PlatformError("WORKFLOW_WAIT_NOT_A_GATE", message, status=409)
    if wait.closed_seq is not None:
        message = _("This wait has been answered or has closed already.")
        raise PlatformError("WORKFLOW_WAIT_CLOSED", message, status=409)
    if execution.status in ENDED:
        raise lifecycle.state_invalid(_("The run takes no more answers. It is %(status)s."), execution)
