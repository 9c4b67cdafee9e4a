"""Starts, retries, cancels and removes executions. The caller has checked the permission."""

from enum import Enum, auto
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform import clock, pubsub
from agent_platform.db import shared_commits
from agent_platform.db.prepared import insert
from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.llm.calls import Purpose
from agent_platform.tenancy.identity import Identity
from tools.catalog import Catalog
from tools.gateway import Gateway
from workflows import signals
from workflows.analysis import versions
from workflows.analysis.plans import Plan
from workflows.dsl.inputs import initial_state
from workflows.engine import (
    concurrency,
    concurrency_limits,
    load_failures,
    restores,
    skips,
    tickets,
    transitions,
    unusable_values,
)
from workflows.engine.attempts import Attempt
from workflows.engine.journal import Journal
from workflows.engine.new_entries import NewEntry
from workflows.interpreter.entries import ENDED, RETRIABLE, EntryKind, Status
from workflows.interpreter.machine import Machine
from workflows.interpreter.tree import Move
from workflows.models import Definition, Execution, Ticket
from workflows.nodes.base import Run

_NOT_ENDED: dict[str, Any] = {"end_time": None, "failed_at_node": "", "error_code": "", "error_msg": ""}


class Admission(Enum):
    """When a new run asks for a place under its workflow's `concurrency`."""

    NOW = auto()
    AFTER_COMMIT = auto()
    """For a caller whose transaction may go on to lock other rows, or must not wait for a lock."""
    AFTER_LAST_RUN = auto()
    """Once its schedule's earlier runs are no longer at work. It queues until then, with a limit or none."""


def start(
    identity: Identity,
    definition: Definition,
    given: dict[str, Any],
    *,
    request_key: str | None = None,
    headless: bool = False,
    depth: int = 0,
    plan_hash: str | None = None,
    admission: Admission = Admission.NOW,
) -> Execution:
    """Create an execution and return it. A request key that has been seen returns the first one.

    Where its workflow's `concurrency` leaves no place, the run is queued, or `Skipped` is raised.
    """
    graph = versions.graph_of(definition)
    state = initial_state(graph, given)
    state_text = jsontext.checked_dumps(
        state,
        _("The run's input"),
        max_bytes=settings.AGENT_MAX_VALUE_BYTES,
        max_depth=settings.AGENT_MAX_JSON_DEPTH + 1,
    )
    bundle, catalog = versions.bundle_to_run(definition), Catalog(identity.tenant_id)
    plan = versions.plan_with(catalog, graph, bundle)
    if not headless:
        plan.check_confirmed(catalog, plan_hash)
    now, limit = clock.now(), graph.settings.concurrency
    execution = Execution(
        tenant_id=identity.tenant_id,
        user_id=identity.user_id,
        definition=definition,
        bundle=bundle,
        pinned=plan.pinned or None,
        concurrency=limit and concurrency_limits.terms_for(identity.tenant_id, definition.code, limit, state),
        workflow_code=definition.code,
        workflow_version=definition.version,
        request_key=request_key,
        headless=headless,
        trigger_depth=depth,
        begin_time=now,
        wake_at=now,
    )
    entries = [
        NewEntry(EntryKind.START, writes_text=state_text, begin_time=now),
        *restores.first_entries(definition, headless=headless),
    ]
    try:
        if limit or admission is Admission.AFTER_LAST_RUN:
            may_skip = bool(limit and limit.when_full == "skip")
            if may_skip and admission is not Admission.AFTER_LAST_RUN:
                concurrency.refuse_if_full(execution)
            _store_queued(execution, entries, admission, may_skip=may_skip)
        else:
            _store(execution, *entries)
    except (IntegrityError, skips.Skipped) as error:
        if first := started_by(identity.tenant_id, request_key):
            return first
        if isinstance(error, skips.Skipped) and not headless:  # A trigger records its own skips.
            skips.record(definition, error.message, tell=False)
        raise
    return execution


@shared_commits.atomic
def _store(execution: Execution, *entries: NewEntry) -> None:
    insert(execution)
    Journal(execution).append_locked(*entries)
    transitions.call_driver(execution)


@shared_commits.atomic
def _store_queued(
    execution: Execution, entries: list[NewEntry], admission: Admission, *, may_skip: bool
) -> None:
    execution.queued, execution.wake_at = True, None
    insert(execution)
    Journal(execution).append_locked(*entries)
    if admission is Admission.AFTER_LAST_RUN:
        tickets.issue(execution, Ticket.State.FOLLOWING, may_skip=may_skip)
    elif admission is Admission.AFTER_COMMIT:
        concurrency.review_on_commit(tickets.issue(execution, Ticket.State.ARRIVED, may_skip=may_skip))
    else:
        concurrency.review_now(tickets.issue(execution, Ticket.State.ARRIVED, may_skip=may_skip), execution)


def started_by(tenant_id: int, request_key: str | None) -> Execution | None:
    if not request_key:
        return None
    return Execution.rows.of(tenant_id).defer("variable_snapshot").filter(request_key=request_key).first()


def retry(identity: Identity, execution: Execution, plan_hash: str | None = None) -> Execution:
    """Retry a failed run. Given the hash of its present plan, it takes up the edits made since it began."""
    request, renewal = NewEntry(EntryKind.RETRY, detail={"by": identity.username, "reapprove": True}), {}
    if plan_hash and (plan := _renewed_plan(identity, execution, plan_hash)):
        request.detail["repinned"], renewal["pinned"] = execution.pinned or {}, plan.pinned or None
    journal, machine = Journal(execution), _loadable_machine(execution)
    _fold(journal, machine)  # Most of it, before the lock is taken.
    with transaction.atomic():
        journal.execution = execution = _locked(execution)
        if execution.status not in RETRIABLE:
            raise state_invalid(_("Only a failed run can be retried, and this one is %(status)s."), execution)
        _fold(journal, machine)
        if machine and (questions := unusable_values.needed(machine)):
            request.detail["corrections"] = questions
        journal.append_locked(request)
        concurrency.resume(execution, **_NOT_ENDED, **renewal)
    return execution


def _renewed_plan(identity: Identity, execution: Execution, plan_hash: str) -> Plan | None:
    """Return the plan that this hash confirms, or None if it is the run's own and still holds."""
    preview = versions.preview_of(execution, identity)
    own, present = preview.plan, preview.renewed().plan
    # A run that has published a form has changed the present plan, but only as its own said it would.
    outdated = plan_hash == own.hash != present.hash
    if outdated and present.agrees_with({**own.pinned, **folded(execution).approvals.rebound}):
        return None
    present.check(plan_hash)
    return present


def cancel(
    identity: Identity, execution: Execution, *, compensate: bool = False, reason: str = ""
) -> Execution:
    """Cancel a run: now or, if an outside write or an undo must finish first, through a driver.

    A failed run can be cancelled too, which is how its writes are undone.
    """
    request = NewEntry(
        EntryKind.CANCEL, detail={"compensate": compensate, "by": identity.username, "reason": reason}
    )
    journal = Journal(execution)
    machine = _loadable_machine(execution)
    _fold(journal, machine)  # Most of it, before the lock is taken.
    with transaction.atomic():
        journal.execution = execution = _locked(execution)
        failed = execution.status == Status.FAILED
        if execution.status in ENDED and not failed:
            raise state_invalid(_("The run has ended already, as %(status)s."), execution)
        if (execution.cancelled or execution.undoing) and not failed:
            raise state_invalid(
                _("The run is being wound up, and is %(status)s. Answer any step in doubt, and it will end."),
                execution,
            )
        signals.execution_cancelled.send(Execution, execution=execution, by=identity, reason=reason)
        if (failed or execution.queued) and machine is None:
            if compensate:
                versions.machine_for(execution)  # Raises the reason why nothing can be undone.
            load_failures.cancel(execution, request)
            return execution
        _fold(journal, machine)
        journal.append_locked(request)
        closings = _wind_up(execution, machine, request) if machine else None
        if machine is None or closings is None:
            concurrency.resume(execution, cancelled=True, **_NOT_ENDED)
            return execution
        entry, fields = transitions.resting(machine)
        for closing in *closings, entry:
            journal.append_locked(closing)
        transitions.rest(execution, entry, {**fields, "cancelled": True})
        transaction.on_commit(lambda: pubsub.announce(transitions.driver_topic(execution.pk)))
    return execution


def remove(executions: QuerySet[Execution], batch: int = 100) -> int:
    """Delete a batch of these executions with their steps and waits, and return how many."""
    ids = list(executions.order_by("pk").values_list("pk", flat=True)[:batch])
    with transaction.atomic():
        # Locked by id alone: MariaDB may otherwise lock the index of `end_time` first, and deadlock with
        # a retry. One that no longer matches by then is spared.
        list(Execution.rows.across_tenants().filter(pk__in=ids).select_for_update().values_list("key"))
        chosen = executions.filter(pk__in=ids)
        for tenant_id, execution_id in chosen.filter(end_time=None).values_list("tenant", "pk"):
            concurrency.release(tenant_id, execution_id)
        chosen.only("pk").delete()
    return len(ids)


def folded(execution: Execution) -> Machine:
    machine = versions.machine_for(execution)
    _fold(Journal(execution), machine)
    return machine


def state_invalid(message: str, execution: Execution) -> PlatformError:
    return PlatformError(
        "WORKFLOW_EXECUTION_STATE_INVALID", message % {"status": f"“{execution.status_label}”"}, status=409
    )


def _locked(execution: Execution) -> Execution:
    if locked := transitions.lock(execution.tenant_id, execution.pk):
        return locked
    raise PlatformError("WORKFLOW_EXECUTION_NOT_FOUND", _("The run has been deleted."), status=404)


def _loadable_machine(execution: Execution) -> Machine | None:
    try:
        return versions.machine_for(execution)
    except PlatformError:
        return None


def _fold(journal: Journal, machine: Machine | None) -> None:
    for entry in journal.read():
        if machine:
            machine.apply(entry)


def _wind_up(execution: Execution, machine: Machine, request: NewEntry) -> list[NewEntry] | None:
    """Return the entries that close all open steps and waits, or None if cancelling takes a driver."""
    # A driver may be in the middle of a write to the database, which will then have to be undone too.
    if request.detail["compensate"] and execution.lease is not None:
        return None
    machine.apply(request)
    run = Run(Gateway(None, None), execution.key.hex, Purpose("workflow"))
    closings = []
    while task := next((each for each in machine.ready if each.move is Move.ABANDON), None):
        closings.append(Attempt(task, run).abandon())
        machine.apply(closings[-1])
    return closings if machine.status is Status.CANCELLED and not machine.must_undo else None
