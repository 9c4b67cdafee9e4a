"""Who hears of what. Each runs inside the transaction of its cause, and none leaves the database."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.dispatch import receiver

from agent_platform import clock
from agent_platform.llm.models import Dimension, Quota
from agent_platform.llm.signals import quota_warned
from agent_platform.tenancy.models import User
from tools.approvals.models import Task
from tools.approvals.signals import task_opened
from workflows import signals
from workflows.inbox import items, notices, outbox
from workflows.inbox.models import Answer, Notice
from workflows.interpreter.entries import Kind, Status, WaitKind
from workflows.models import Definition, Execution, Step, Wait
from workflows.visibility import Viewer


@receiver(signals.execution_ended)
def report_failure(execution: Execution, **_signal: Any) -> None:
    kind = _trouble(execution)
    notices.withdraw(execution, but=kind)
    if kind is None:
        return
    owner_id = (
        Definition.rows.of(execution.tenant_id)
        .values_list("owner", flat=True)
        .get(pk=execution.definition_id)
    )
    owners = [
        user
        for user in _active(execution.tenant_id, execution.user_id, owner_id)
        if not Viewer(user.identity(), execution).restricted
    ]
    readers = owners or _administrators(execution.tenant_id)
    _mail(
        notices.report(
            execution.tenant_id, readers, execution.workflow_code, kind, execution.error_msg, execution
        )
    )


@receiver(signals.trigger_skipped)
def report_skip(definition: Definition, reason: str, **_signal: Any) -> None:
    _tell_owners(definition, Notice.Kind.TRIGGER_SKIPPED, reason)


@receiver(signals.schedule_invalid)
def report_schedule(definition: Definition, reason: str, **_signal: Any) -> None:
    _tell_owners(definition, Notice.Kind.SCHEDULE_INVALID, reason)


@receiver(quota_warned)
def report_quota(quota: Quota, message: str, **_signal: Any) -> None:
    limited = _active(quota.tenant_id, int(quota.target)) if quota.dimension == Dimension.USER else []
    readers = {*limited, *_administrators(quota.tenant_id)}
    _mail(notices.report(quota.tenant_id, readers, "", Notice.Kind.QUOTA_WARNED, message))


@receiver(signals.wait_opened)
def ask_by_mail(wait: Wait, **_signal: Any) -> None:
    if not settings.EMAIL_URL:
        return
    if wait.kind == WaitKind.CONFIRM:
        outbox.add(wait.assignees.all(), wait)
    elif wait.kind == WaitKind.IN_DOUBT:
        asked = _active(wait.tenant_id, wait.execution.user_id) or _administrators(wait.tenant_id)
        outbox.add(asked, wait)


@receiver(task_opened)
def ask_approver_by_mail(task: Task, **_signal: Any) -> None:
    if task.user:
        outbox.add([task.user], task)


@receiver(signals.wait_closed)
def remember_answer(wait: Wait, **_signal: Any) -> None:
    if wait.kind in items.ASKING and (user_id := items.answer_to(wait).get("userId")):
        Answer(tenant_id=wait.tenant_id, user_id=user_id, wait=wait, create_time=clock.now()).save(
            force_insert=True
        )


def _trouble(execution: Execution) -> Notice.Kind | None:
    if execution.status == Status.COMPENSATION_FAILED:
        return Notice.Kind.UNDO_FAILED
    if not execution.headless or execution.cancelled:
        return None
    if execution.status == Status.COMPENSATED:
        # An undo that succeeds on a retry mends trouble that has been reported.
        turns = Step.of(execution).filter(kind__in=[Kind.COMPENSATE.value, Kind.RETRY.value])
        retried = turns.order_by("seq").values_list("kind", flat=True).last() == Kind.RETRY
        return None if retried else Notice.Kind.RUN_FAILED
    return Notice.Kind.RUN_FAILED if execution.status == Status.FAILED else None


def _tell_owners(definition: Definition, kind: Notice.Kind, message: str) -> None:
    owners = _active(definition.tenant_id, definition.publisher_id, definition.owner_id)
    readers = owners or _administrators(definition.tenant_id)
    _mail(notices.report(definition.tenant_id, readers, definition.code, kind, message))


def _active(tenant_id: int, *user_ids: int | None) -> list[User]:
    return list(User.rows.of(tenant_id).filter(is_active=True, pk__in=user_ids))


def _administrators(tenant_id: int) -> list[User]:
    """They stand in for an owner who has left, which is often the very cause of the trouble."""
    return list(User.rows.of(tenant_id).filter(is_active=True, is_tenant_admin=True))


def _mail(fresh: Iterable[Notice]) -> None:
    for notice in fresh:
        outbox.add([notice.user], notice)
