"""Tells a run's owners once of a gate whose assignees have all left, until that is mended."""

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from agent_platform.db import row_locks
from agent_platform.tenancy.models import User
from workflows.engine import leases, transitions, waits
from workflows.executions import reassignment
from workflows.inbox import notices, outbox, recipients
from workflows.inbox.models import Notice, StrandedGate
from workflows.models import Execution, Wait


def review(tenant_id: int | None = None) -> None:
    """Bring the notices of one tenant, or of all but the runs that are locked, up to date."""
    gates = Wait.rows.of(tenant_id) if tenant_id else Wait.rows.across_tenants()
    gates = gates.filter(reassignment.stranded(), execution__end_time=None)
    reports = StrandedGate.rows.of(tenant_id) if tenant_id else StrandedGate.rows.across_tenants()
    active_members = User.rows.across_tenants().filter(tenant=OuterRef("tenant"), is_active=True)
    reported = reports.filter(wait=OuterRef("pk"), user__is_active=True)
    new = gates.filter(~Exists(reported), Exists(active_members))
    resolved = reports.filter(~Exists(gates.filter(pk=OuterRef("wait"))))
    for run in {*new.values_list("tenant", "execution"), *resolved.values_list("tenant", "wait__execution")}:
        if tenant_id:
            review_run(*run)
        else:
            row_locks.attempt(leases.subject(run[1]), review_run, *run)


@transaction.atomic
def review_run(tenant_id: int, execution_id: int) -> None:
    if (execution := transitions.lock(tenant_id, execution_id)) is None:
        return
    stranded = waits.without_text(execution.waits.filter(reassignment.stranded())).order_by("seq")
    gates = [] if execution.end_time else list(stranded)
    reports = StrandedGate.rows.of(tenant_id).filter(wait__execution=execution)
    reports.exclude(wait__in=gates).delete()
    if not gates:
        notices.withdraw(execution, {Notice.Kind.NO_ASSIGNEE})
        return
    told = set(reports.values_list("wait", "user"))
    for user in sorted(_readers(execution), key=lambda user: user.pk):
        if unreported := [gate for gate in gates if (gate.pk, user.pk) not in told]:
            reports.bulk_create(
                StrandedGate(tenant_id=tenant_id, wait=gate, user=user) for gate in unreported
            )
            _tell(user, execution)


def _readers(execution: Execution) -> set[User]:
    owners = recipients.owners(execution)
    user_is_active = any(owner.pk == execution.user_id for owner in owners)
    return {*owners} if user_is_active else {*owners, *recipients.administrators(execution.tenant_id)}


def _tell(user: User, execution: Execution) -> None:
    # It names no gate, as one notice speaks for all of a workflow's runs. The run's page does.
    message = _(
        "The run waits at a gate that nobody can answer: all who were asked have been deactivated or "
        "deleted. Someone who may cancel runs, such as an administrator, can reassign it on the run's page."
    )
    code, kind = execution.workflow_code, Notice.Kind.NO_ASSIGNEE
    outbox.add_notices(notices.report(execution.tenant_id, [user], code, kind, message, execution))
