"""Creates and withdraws notices: of failures that nobody was watching, and of refused requests.

Lock order: the execution, then notices by user.
"""

from collections.abc import Collection, Iterable
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import QuerySet

from agent_platform import clock, surrogates
from agent_platform.db import row_locks
from agent_platform.db.prepared import prepared
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from agent_platform.tenancy.scoping import find
from workflows.inbox.models import Notice
from workflows.models import Definition, Execution

DISMISSED_KEPT = timedelta(days=7)


def unread(identity: Identity) -> QuerySet[Notice]:
    return _own(identity).filter(count__gt=0).order_by("-update_time", "-pk")


def with_runs(rows: QuerySet[Notice]) -> QuerySet[Notice]:
    """Load what `shown_message` reads along with the notices."""
    return rows.select_related("execution").defer("execution__variable_snapshot", "execution__pinned")


@transaction.atomic
def dismiss(identity: Identity, notice_id: int) -> None:
    notice = find(_own(identity).select_for_update(), "NOTICE_NOT_FOUND", id=notice_id)
    notice.runs.clear()
    notice.count, notice.execution, notice.message, notice.comment = 0, None, "", ""
    notice.save()


@transaction.atomic
def report(
    tenant_id: int,
    users: Iterable[User],
    code: str,
    kind: Notice.Kind,
    message: str,
    execution: Execution | None = None,
    *,
    name: str = "",
    subject: str = "",
    comment: str = "",
    row_url: str = "",
) -> list[Notice]:
    """Count an occurrence in each person's notice. Return the notices that were not showing before.

    `name` is the title, by default the name of the run's workflow. Each `subject` has a notice of its own.
    """
    readers = sorted(users, key=lambda user: user.pk)
    if readers and execution and not name:
        name = Definition.rows.of(tenant_id).values_list("name", flat=True).get(pk=execution.definition_id)
    fresh = []
    for user in readers:
        notice = _locked(tenant_id, user, code, kind, subject)
        if not notice.count:
            fresh.append(notice)
        if execution is None:
            notice.count += 1
        elif not notice.runs.contains(execution):
            notice.runs.add(execution)
            notice.count += 1
        notice.execution, notice.message = execution, surrogates.escape(message)
        notice.name, notice.comment, notice.row_url = name[:200], surrogates.escape(comment), row_url
        notice.update_time = clock.now()
        notice.save()
    return fresh


def withdraw(execution: Execution, kinds: Collection[Notice.Kind]) -> None:
    """Take a run out of the notices of these kinds, which no longer describe it."""
    for pk, kind in _counting(execution.tenant_id, execution.pk):
        if kind not in kinds:
            continue
        notice = Notice.rows.of(execution.tenant_id).select_for_update().get(pk=pk)
        if not notice.runs.contains(execution):
            continue  # It was dismissed meanwhile.
        notice.runs.remove(execution)
        notice.count -= 1
        notice.execution = latest = notice.runs.only("error_msg", "end_time").order_by("-end_time").first()
        if latest is None:
            notice.count, notice.message = 0, ""
        elif latest.end_time:
            notice.message, notice.update_time = latest.error_msg, latest.end_time
        notice.save()


def clear_dismissed() -> None:
    """Delete the dismissed notices that no repeat will raise again."""
    dismissed = Notice.rows.across_tenants().filter(count=0, update_time__lt=clock.now() - DISMISSED_KEPT)
    row_locks.in_batches(dismissed.exclude(subject=""), QuerySet.delete)


@prepared
def _counting(tenant_id: int, execution_id: int) -> QuerySet[Notice, tuple[int, str]]:
    return Notice.rows.of(tenant_id).filter(runs=execution_id).order_by("user").values_list("pk", "kind")


def _own(identity: Identity) -> QuerySet[Notice]:
    return Notice.rows.of(identity.tenant_id).filter(user=identity.user_id)


def _locked(tenant_id: int, user: User, code: str, kind: Notice.Kind, subject: str) -> Notice:
    rows = Notice.rows.of(tenant_id)
    key = {"user": user, "workflow_code": code, "kind": kind, "subject": subject}
    if not rows.filter(**key).exists():
        # An upsert, because on MySQL the losers of a plain insert share a lock, and deadlock below.
        rows.bulk_create(
            [Notice(tenant_id=tenant_id, update_time=clock.now(), **key)],
            update_conflicts=True,
            update_fields=["update_time"],
            unique_fields=list(key) if connection.features.supports_update_conflicts_with_target else None,
        )
    return rows.select_for_update().get(**key)
