"""Signal receivers that create notices and queue mail, each within the transaction of its cause."""

from collections.abc import Collection
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.llm.models import Dimension, Quota
from agent_platform.llm.signals import quota_warned
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from tools.approvals import instances
from tools.approvals.approvers import NO_APPROVER
from tools.approvals.models import Instance, Task
from tools.approvals.signals import instance_ended, task_opened
from tools.records.forms import access
from workflows import signals
from workflows.engine import failures
from workflows.executions import stop_reasons
from workflows.inbox import items, notices, outbox, stranded_gates
from workflows.inbox.models import Answer, Notice
from workflows.inbox.recipients import active, administrators, owners
from workflows.interpreter.entries import GATES, Status, WaitKind
from workflows.models import Definition, Execution, Wait

# A retry mends these. A refusal stays true however the run goes on.
CLEARED_BY_RETRY = {Notice.Kind.RUN_FAILED, Notice.Kind.UNDO_FAILED, Notice.Kind.NO_ASSIGNEE}


@receiver(signals.execution_ended)
def report_failure(execution: Execution, **_signal: Any) -> None:
    kind = _failure_kind(execution)
    notices.withdraw(execution, CLEARED_BY_RETRY - {kind})
    if kind is None:
        return
    readers = owners(execution) or administrators(execution.tenant_id)
    outbox.add_notices(
        notices.report(
            execution.tenant_id, readers, execution.workflow_code, kind, execution.error_msg, execution
        )
    )


@receiver(instance_ended)
def report_failed_approval(instance: Instance, **_signal: Any) -> None:
    """Tell of a row's approval that lost its approvers. A run's shows as that run's failure."""
    if instance.status != Instance.Status.FAILED or instance.execution_id:
        return
    tenant_id, kind = instance.tenant_id, Notice.Kind.APPROVAL_FAILED
    readers = {*active(tenant_id, instance.starter_id), *administrators(tenant_id)}
    about = {"row": instance.data_id, "form": instance.form_name, "reason": instance.reason}
    message = _("Row %(row)s of the form %(form)s was not decided. %(reason)s") % about
    outbox.add_notices(
        notices.report(tenant_id, readers, instance.process.key, kind, message, name=instance.process.name)
    )


@receiver(instance_ended)
def report_rejected_row(instance: Instance, **_signal: Any) -> None:
    """Tell whoever added a row that its approval was rejected. A run's user hears of it through the gate."""
    if instance.status != Instance.Status.REJECTED or instance.execution_id:
        return
    tenant_id, form, process = instance.tenant_id, instance.form, instance.process
    task = instance.tasks.get(status=Task.Status.REJECTED)
    about = {"by": task.username, "row": instance.data_id, "form": instance.form_name}
    message = (
        _("%(by)s rejected row %(row)s of the form “%(form)s”.") % about
        if instance.data_id
        else stop_reasons.refusal_in_words("rejected", task.step_name, task.username)
    )
    for user in set(active(tenant_id, instance.starter_id)) - {task.user}:
        identity = user.identity()
        may_open = form and identity.can(access.permission(form.code, "query"))
        fresh = notices.report(
            tenant_id,
            [user],
            process.key,
            Notice.Kind.REJECTED,
            message,
            name=process.name,
            subject=f"approval {instance.pk}",
            comment=task.comment if instances.may_see_values(identity, instance) else "",
            row_url=reverse("records:row", args=[form.code, instance.data_id]) if form and may_open else "",
        )
        outbox.add_notices(fresh)


@receiver([post_save, post_delete], sender=User)
def review_gates(instance: User, update_fields: Collection[str] | None = None, **signal: Any) -> None:
    may_have_moved = not signal.get("created") and (update_fields is None or "is_active" in update_fields)
    if (tenant_id := instance.tenant_id) and may_have_moved:
        # After the commit, because a run is locked before its people. The periodic review covers a crash.
        transaction.on_commit(lambda: stranded_gates.review(tenant_id), robust=True)


@receiver(signals.wait_reassigned)
def ask_newcomers(wait: Wait, newcomers: list[User], **_signal: Any) -> None:
    stranded_gates.review_run(wait.tenant_id, wait.execution_id)
    outbox.add(newcomers, wait)


@receiver(signals.trigger_skipped)
def report_skip(definition: Definition, reason: str, **_signal: Any) -> None:
    _tell_owners(definition, Notice.Kind.TRIGGER_SKIPPED, reason)


@receiver(signals.schedule_invalid)
def report_schedule(definition: Definition, reason: str, **_signal: Any) -> None:
    _tell_owners(definition, Notice.Kind.SCHEDULE_INVALID, reason)


@receiver(quota_warned)
def report_quota(quota: Quota, message: str, **_signal: Any) -> None:
    limited = active(quota.tenant_id, int(quota.target)) if quota.dimension == Dimension.USER else []
    readers = {*limited, *administrators(quota.tenant_id)}
    outbox.add_notices(notices.report(quota.tenant_id, readers, "", Notice.Kind.QUOTA_WARNED, message))


@receiver(signals.wait_opened)
def ask_by_mail(wait: Wait, **_signal: Any) -> None:
    if not settings.EMAIL_URL:
        return
    if wait.kind == WaitKind.CONFIRM:
        outbox.add(wait.assignees.all(), wait)
    elif wait.kind == WaitKind.IN_DOUBT:
        asked = active(wait.tenant_id, wait.execution.user_id) or administrators(wait.tenant_id)
        outbox.add(asked, wait)


@receiver(task_opened)
def ask_approver_by_mail(task: Task, **_signal: Any) -> None:
    if task.user:
        outbox.add([task.user], task)


@receiver(signals.wait_closed)
def note_answer(wait: Wait, **_signal: Any) -> None:
    """Keep an answer for whoever gave it, and tell the run's user of a refusal."""
    if wait.kind not in (*GATES, WaitKind.IN_DOUBT):
        return
    answer = items.answer_to(wait)
    if user_id := answer.get("userId"):
        Answer(tenant_id=wait.tenant_id, user_id=user_id, wait=wait, create_time=clock.now()).save(
            force_insert=True
        )
    if verdict := stop_reasons.verdict_in(answer):
        by, comment = stop_reasons.rejection_in(answer)
        message = stop_reasons.refusal_in_words(verdict, wait.node_name, by)
        if verdict == "rejected":
            _tell_requester(wait.execution, by, Notice.Kind.REJECTED, message, comment, f"wait {wait.pk}")
        else:
            # One for the run, as all of a loop's gates may time out together.
            _tell_requester(
                wait.execution, by, Notice.Kind.TIMED_OUT, message, "", f"run {wait.execution_id}"
            )


@receiver(signals.execution_cancelled)
def report_cancel(execution: Execution, by: Identity, reason: str, **_signal: Any) -> None:
    kind, message = Notice.Kind.CANCELLED, stop_reasons.cancel_in_words(by.username)
    _tell_requester(execution, by.username, kind, message, reason, subject=f"run {execution.pk}")


def _tell_requester(
    execution: Execution, by: str | None, kind: Notice.Kind, message: str, comment: str, subject: str
) -> None:
    tenant_id, code = execution.tenant_id, execution.workflow_code
    readers = [user for user in active(tenant_id, execution.user_id) if user.username != by]
    # Each answer to a person's request gets its own notice. A schedule's nightly refusals share one.
    subject = "" if execution.headless else subject
    outbox.add_notices(
        notices.report(tenant_id, readers, code, kind, message, execution, subject=subject, comment=comment)
    )


def _failure_kind(execution: Execution) -> Notice.Kind | None:
    if execution.status == Status.COMPENSATION_FAILED:
        return Notice.Kind.UNDO_FAILED
    # A step may lose its approvers days after anyone last watched the run.
    unseen = execution.headless or execution.error_code == NO_APPROVER
    failed = unseen and not execution.cancelled and failures.is_new_failure(execution)
    return Notice.Kind.RUN_FAILED if failed else None


def _tell_owners(definition: Definition, kind: Notice.Kind, message: str) -> None:
    authors = active(definition.tenant_id, definition.publisher_id, definition.owner_id)
    readers = authors or administrators(definition.tenant_id)
    outbox.add_notices(
        notices.report(definition.tenant_id, readers, definition.code, kind, message, name=definition.name)
    )
