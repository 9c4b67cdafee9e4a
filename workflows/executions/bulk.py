"""Retries or cancels many runs, each by itself and under the rules for one.

The runs are always named by id. So of "all that match", only those are changed that were counted when the
person confirmed.
"""

from collections.abc import Callable, Iterable
from typing import Literal, Self

from django import db
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from agent_platform.api.errors import unavailable
from agent_platform.api.schemas import Reply
from agent_platform.db import row_locks
from agent_platform.db.errors import is_row_locked
from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from workflows.analysis import versions
from workflows.definitions.operations import QUERY
from workflows.executions import operations as executions
from workflows.executions import visibility
from workflows.interpreter.entries import RETRIABLE, UNFINISHED, Status
from workflows.models import Execution

MAX_RUNS = 1000
# A run whose row another session holds for longer is refused, and the others go on.
LOCK_SECONDS = 2

Action = Literal["retry", "cancel"]
PERMISSIONS: dict[Action, str] = {"retry": executions.RUN, "cancel": executions.CANCEL}

_RETRIABLE = Q(status__in=sorted(status.value for status in RETRIABLE))
_CANCELLABLE = Q(status=Status.FAILED.value) | Q(status__in=UNFINISHED, cancelled=False, undoing=False)


class Selection(Reply):
    ids: list[int]
    """Up to 1,000 runs, in the order in which to send them."""
    total: int
    """The number of runs that match and whose state suits the action."""


class Refusal(Reply):
    id: int
    error: str
    """The code with which the action on this run alone would have failed."""
    msg: str

    @classmethod
    def of(cls, execution_id: int, error: PlatformError) -> Self:
        return cls(id=execution_id, error=error.code, msg=error.message)


class Outcome(Reply):
    done: list[int]
    refused: list[Refusal]


def select(identity: Identity, action: Action, runs: QuerySet[Execution]) -> Selection:
    """Return those of these runs whose state suits the action."""
    identity.require(PERMISSIONS[action])
    if action == "cancel":
        runs = runs.filter(_CANCELLABLE).order_by("-queued", "-pk")
    else:
        readable = Q() if identity.can(QUERY) else Q(user=identity.user_id)
        runs = runs.filter(_RETRIABLE, readable).order_by("pk")
    ids = list(runs.values_list("pk", flat=True)[:MAX_RUNS])
    return Selection(ids=ids, total=runs.count() if len(ids) == MAX_RUNS else len(ids))


def retry(identity: Identity, ids: Iterable[int]) -> Outcome:
    """Retry these runs, oldest first. One whose plan has changed is refused, as nobody has read the new."""

    def retry_unchanged(execution_id: int) -> None:
        run = visibility.get_readable(identity, execution_id)
        plan_hash = versions.plan_of(run).hash if run.status in RETRIABLE else None
        try:
            executions.retry(identity, execution_id, plan_hash)
        except PlatformError as error:
            if error.code != "PLAN_CHANGED":
                raise
            message = _("Its plan has changed since it began. Retry it by itself, to read the new manifest.")
            raise PlatformError(error.code, message, status=error.status) from None

    return _each(sorted(set(ids)), retry_unchanged)


def cancel(identity: Identity, ids: Iterable[int], *, compensate: bool = False, reason: str = "") -> Outcome:
    """Cancel these runs, queued ones first, so that none starts because the one ahead of it has gone."""
    chosen = set(ids)
    queued = set(
        Execution.rows.of(identity.tenant_id).filter(pk__in=chosen, queued=True).values_list("pk", flat=True)
    )
    return _each(
        sorted(chosen, key=lambda each: (each in queued, each), reverse=True),
        lambda execution_id: executions.cancel(identity, execution_id, compensate=compensate, reason=reason),
    )


def _each(ids: list[int], act: Callable[[int], object]) -> Outcome:
    """Act on each run. If the database goes away midway, still report what was done, and refuse the rest."""
    outcome = Outcome(done=[], refused=[])
    for index, execution_id in enumerate(ids):
        try:
            with row_locks.waiting_at_most(LOCK_SECONDS):
                act(execution_id)
        except PlatformError as error:
            outcome.refused.append(Refusal.of(execution_id, error))
        except db.Error as error:
            if (refusal := unavailable(error)) is None:
                raise
            if not is_row_locked(error):
                outcome.refused += [Refusal.of(each, refusal) for each in ids[index:]]
                break
            outcome.refused.append(Refusal.of(execution_id, refusal))
        else:
            outcome.done.append(execution_id)
    return outcome
