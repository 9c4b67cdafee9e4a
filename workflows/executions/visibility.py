"""Decides who sees which run, and how much of it, for every route, stream and page.

A run's user and the holders of `agent:workflow:query` read all of it, with credentials masked in its trace.
Anyone else who has a part in it is *restricted*: they see its progress, and their own questions.
"""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext as _

from agent_platform.stored_text import translated
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import find
from tools.approvals.models import Task
from workflows.definitions.operations import QUERY
from workflows.engine.masking import Masker
from workflows.interpreter.entries import FAILED_ON_PURPOSE, WaitKind
from workflows.models import Assignee, Definition, Execution, Reassignment, Wait

CANCEL = "agent:workflow:cancel"
REASSIGNABLE = Q(kind__in=[WaitKind.CONFIRM.value, WaitKind.APPROVAL.value], closed_seq=None)


def visible(identity: Identity, *, listing: bool = False) -> QuerySet[Execution]:
    """Return one's own runs and those that wait, or waited, for one's answer; with `:query`, the tenant's.

    A holder of `:cancel` also sees those in which they may reassign something, or have done so.
    `listing` gives the same rows, by a query that suits reading them all rather than finding a few.
    """
    executions = Execution.rows.of(identity.tenant_id).defer("variable_snapshot")
    if identity.can(QUERY):
        return executions
    involvements: list[tuple[QuerySet[Any], str]] = [
        (assigned(identity), "execution"),
        (_tasks(identity), "instance__execution_id"),
    ]
    if identity.can(CANCEL):
        waits = Wait.rows.of(identity.tenant_id)
        involvements += [
            (waits.filter(in_doubt_for(identity)), "execution"),
            (waits.filter(REASSIGNABLE), "execution"),
            (Reassignment.rows.of(identity.tenant_id).filter(user=identity.user_id), "execution"),
        ]
    seen = Q(user=identity.user_id)
    for rows, run_id in involvements:
        if listing:
            seen |= Q(pk__in=rows.values(run_id))
        else:
            seen |= Q(Exists(rows.filter(**{run_id: OuterRef("pk")})))
    return executions.filter(seen)


def readable(identity: Identity) -> QuerySet[Execution]:
    """Return the runs whose data this person may read."""
    executions = Execution.rows.of(identity.tenant_id)
    return executions if identity.can(QUERY) else executions.filter(user=identity.user_id)


def definitions_run(identity: Identity) -> QuerySet[Definition]:
    """Return the definitions with a visible run. It takes a look-up for each, not a reading of all runs."""
    # Not `Exists`, which MariaDB may turn into just such a reading.
    one = visible(identity).filter(definition=OuterRef("pk")).values("pk")[:1]
    return Definition.rows.of(identity.tenant_id).alias(run=Subquery(one)).filter(run__isnull=False)


def get(identity: Identity, execution_id: int) -> Execution:
    """Find a visible run. Show it through a `Viewer`."""
    return find(visible(identity), "WORKFLOW_EXECUTION_NOT_FOUND", id=execution_id)


def get_readable(identity: Identity, execution_id: int) -> Execution:
    """Find a run, and refuse someone who is restricted to its progress."""
    execution = get(identity, execution_id)
    if Viewer(identity, execution).restricted:
        identity.require(QUERY)
    return execution


def readable_waits(identity: Identity) -> Q:
    """Match the waits whose question and manifest this person may read."""
    if identity.can(QUERY):
        return Q(tenant=identity.tenant_id)
    # A retry starts another approval at the same path, perhaps with other approvers.
    its_approval = _tasks(identity).filter(
        Q(instance__end_time=None) | Q(instance__end_time__gte=OuterRef("create_time")),
        instance__create_time__lte=OuterRef("create_time"),
        instance__execution_id=OuterRef("execution"),
        instance__path=OuterRef("path"),
    )
    approving = Q(Exists(its_approval), kind=WaitKind.APPROVAL.value)
    return Q(execution__user=identity.user_id) | asking(identity) | approving


def asking(identity: Identity) -> Q:
    """Match the gates and the steps in doubt that ask, or asked, this person."""
    return Exists(assigned(identity).filter(wait=OuterRef("pk"))) | in_doubt_for(identity)


def assigned(identity: Identity) -> QuerySet[Assignee]:
    return Assignee.rows.of(identity.tenant_id).filter(user=identity.user_id)


def in_doubt_for(identity: Identity) -> Q:
    """Match the steps in doubt that are for this person to settle."""
    in_doubt = Q(kind=WaitKind.IN_DOUBT.value)
    return in_doubt if identity.can(CANCEL) else in_doubt & Q(execution__user=identity.user_id)


def _tasks(identity: Identity) -> QuerySet[Task]:
    return Task.rows.of(identity.tenant_id).filter(user=identity.user_id)


def error_in_words(code: str | None, message: str) -> str:
    """Return a stored error in the reader's language, unless the workflow's author wrote it."""
    return message if code == FAILED_ON_PURPOSE else translated(message)


class Viewer(Masker):
    """A person's access to one run. It hides or masks what they may not read."""

    def __init__(self, identity: Identity, execution: Execution) -> None:
        super().__init__(execution)
        self.identity = identity
        self.restricted = execution.user_id != identity.user_id and not identity.can(QUERY)

    def check_unchanged(self, identity: Identity) -> None:
        """Refuse to go on with a stream, unless this person still sees as much as when it began."""
        if identity == self.identity and not self.restricted:
            return
        get(identity, self.execution.pk)
        if not self.restricted and Viewer(identity, self.execution).restricted:
            identity.require(QUERY)
        if self.restricted and self.identity.can(CANCEL):
            identity.require(CANCEL)

    @property
    def waits(self) -> QuerySet[Wait]:
        """The run's waits that this person may read."""
        waits = self.execution.waits.all()
        return waits.filter(readable_waits(self.identity)) if self.restricted else waits

    def error(self, code: str | None, message: str | None) -> str | None:
        """Return an error's message for this person. A message may quote any of the run's data."""
        if not message:
            return None
        if self.restricted:
            return _("The run's user can see the cause.")
        return self.masked_error(code, error_in_words(code, message))
