"""Keeps an approval and its wait consistent: when either ends, so does the other, in one transaction.

The execution is always locked before the instance.
"""

from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.tenancy.identity import Identity
from tools.approvals import instances
from tools.approvals.models import Instance, Task
from tools.approvals.signals import instance_deciding, instance_ended, instance_locking, task_reassigned
from workflows.engine import transitions, waits
from workflows.executions import operations as executions
from workflows.executions import reassignment
from workflows.interpreter.entries import WaitKind
from workflows.models import Execution, Wait
from workflows.signals import wait_closed


@receiver(instance_locking)
def lock_execution(instance: Instance, **_signal: Any) -> None:
    if instance.execution_id:
        transitions.lock(instance.tenant_id, instance.execution_id)


@receiver(instance_deciding)
def check_answerable(instance: Instance, **_signal: Any) -> None:
    if wait := _wait_for(instance):
        executions.check_answerable(wait.execution, wait)


@receiver(instance_ended)
def answer_wait(instance: Instance, **_signal: Any) -> None:
    # Only the closing of its wait, or the deletion of its run, cancels an instance that a run waits for.
    if instance.status != Instance.Status.CANCELLED and (wait := _wait_for(instance)):
        reply = {
            "status": str(instance.status),
            "approved": instance.status == Instance.Status.APPROVED,
            "decisions": instances.decisions(instance.tenant_id, instance.pk),
        }
        waits.answer(wait, reply | {"reason": instance.reason} if instance.reason else reply)


@receiver(task_reassigned)
def record_reassignment(task: Task, identity: Identity, **_signal: Any) -> None:
    if wait := _wait_for(task.instance):
        reassignment.record(identity, wait, [task.username], task.reassigned_to, task.comment)


@receiver(wait_closed)
def cancel_unawaited(wait: Wait, **_signal: Any) -> None:
    if wait.kind == WaitKind.APPROVAL:
        timed_out = wait.due_at is not None and wait.due_at <= clock.now()
        reason = (
            _("Its time ran out.") if timed_out else _("Its run was cancelled, or failed at another step.")
        )
        instances.cancel(wait.tenant_id, wait.terms["instanceId"], reason)


@receiver(pre_delete, sender=Execution)
def cancel_orphans(instance: Execution, **_signal: Any) -> None:
    running = Instance.rows.of(instance.tenant_id).filter(
        execution_id=instance.pk, status=Instance.Status.RUNNING
    )
    for instance_id in running.values_list("pk", flat=True):
        instances.cancel(instance.tenant_id, instance_id, _("Its run was deleted."))


def _wait_for(instance: Instance) -> Wait | None:
    if not instance.execution_id:
        return None
    at_its_step = Wait.rows.of(instance.tenant_id).filter(
        execution=instance.execution_id, closed_seq=None, kind=WaitKind.APPROVAL.value, path=instance.path
    )
    return at_its_step.select_related("execution").defer("manifest", "execution__variable_snapshot").first()
