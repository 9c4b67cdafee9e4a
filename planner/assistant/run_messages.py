"""Reports a run in a chat: one message each time a member starts or resumes it, and one for a later end.

Lock order: the execution, then the conversation.
"""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform.db.prepared import prepared
from agent_platform.guards import jsontext
from agent_platform.llm import failure_causes
from agent_platform.tenancy.identity import Identity
from planner import failure_messages
from planner.assistant import conversations
from planner.assistant.conversations import failure, sanitized
from planner.assistant.models import Conversation, Message
from planner.assistant.triggers import ChatTrigger
from workflows.engine import transitions
from workflows.executions import queueing
from workflows.executions.serializers import state_of
from workflows.executions.visibility import Viewer
from workflows.interpreter.entries import BUSY, Status, WaitKind
from workflows.models import Execution, Wait
from workflows.triggers import arming


def messages_of(execution: Execution) -> QuerySet[Message]:
    return Message.rows.of(execution.tenant_id).filter(execution_id=execution.pk)


def open_questions(execution: Execution) -> QuerySet[Wait]:
    """Return the run's open waits that need a person's answer."""
    unattended = [WaitKind.TIMER.value, WaitKind.EVENT.value]
    return execution.waits.filter(closed_seq=None).exclude(kind__in=unattended)


@transaction.atomic
def attach(identity: Identity, conversation_id: int, execution: Execution, *, anew: bool = False) -> Message:
    """Return the message that reports this run, adding one if needed. A repeat gets the same one."""
    transitions.lock(execution.tenant_id, execution.pk)
    conversation = conversations.get(identity, conversation_id, lock=True)
    last = messages_of(execution).filter(conversation=conversation).order_by("pk").last()
    if last and (not anew or last.status == Message.Status.RUNNING):
        return last
    return conversations.add(conversation, route=Message.Route.WORKFLOW, execution_id=execution.pk)


@transaction.atomic
def close_if_run_stopped(message: Message) -> None:
    """End the message, if its run has ended or can only wait."""
    execution = transitions.lock(message.tenant_id, message.execution_id or 0)
    if execution is None:
        conversations.close(message, **failure("WORKFLOW_EXECUTION_NOT_FOUND", _("The run was deleted.")))
    elif execution.status not in BUSY or execution.queued:
        conversations.close(message, **_outcome(execution, message.conversation))


def close_stale(messages: QuerySet[Message]) -> None:
    """End the running messages whose server has died, or whose run has ended or paused unwatched."""
    conversations.close_abandoned(messages)
    for following in messages.filter(status=Message.Status.RUNNING).exclude(execution_id=None):
        close_if_run_stopped(following)


def report_end(execution: Execution) -> None:
    """Post a run's result in its chats. Call it in the run's ending transaction, so it is done once."""
    if not (following := set(_following(execution.tenant_id, execution.pk))):
        return
    rows = Conversation.rows.of(execution.tenant_id).filter(pk__in=following)
    for conversation in rows.select_for_update().order_by("pk"):
        outcome = _outcome(execution, conversation)
        running = messages_of(execution).filter(conversation=conversation, status=Message.Status.RUNNING)
        if not ((message := running.first()) and conversations.close(message, **outcome)):
            conversations.add(
                conversation, route=Message.Route.WORKFLOW, execution_id=execution.pk, **outcome
            )


@prepared
def _following(tenant_id: int, execution_id: int) -> QuerySet[Message, int]:
    return Message.rows.of(tenant_id).filter(execution_id=execution_id).values_list("conversation", flat=True)


def _outcome(execution: Execution, conversation: Conversation) -> dict[str, Any]:
    """Return a message's fields. The conversation may be that of someone who only answered a gate."""
    viewer = Viewer(conversation.user.identity(), execution)
    fields: dict[str, Any] = {"status": Message.Status.SUCCESS}
    match execution.status:
        case Status.SUCCEEDED:
            return fields | {"content": sanitized(_reply(viewer))}
        case Status.REJECTED if execution.timed_out:
            return fields | {"content": _("No answer came in time, so the workflow went no further.")}
        case Status.REJECTED:
            return fields | {"content": _("It was not approved, so the workflow went no further.")}
        case Status.CREATED:
            queue = queueing.queue_of(viewer)
            cause = queue.text if queue else _("The workflow is waiting.")
            return fields | {"content": f"{cause} {_('Its result will appear here.')}"}
        case Status.INTERRUPTED:
            wait_ids = list(open_questions(execution).values_list("pk", flat=True))
            cause = (
                _("The workflow is waiting for a decision.") if wait_ids else _("The workflow is waiting.")
            )
            return fields | {"content": f"{cause} {_('Its result will appear here.')}", "wait_ids": wait_ids}
    undone = _("What it had written was undone.") if execution.status == Status.COMPENSATED else ""
    if execution.partly_undone:
        undone = _("Only a part of what it had written was undone.")
    if execution.cancelled and execution.status != Status.COMPENSATION_FAILED:
        return {
            "status": Message.Status.CANCELLED,
            "content": f"{_('The run was cancelled.')} {undone}".strip(),
        }
    return failure(execution.error_code, f"{_cause(viewer)} {undone}".strip())


def _cause(viewer: Viewer) -> str:
    execution = viewer.execution
    if not (viewer.restricted or viewer.identity.can(failure_causes.MANAGE)) and (
        plain := failure_causes.plain_cause(execution.error_code)
    ):
        return f"{plain} {failure_messages.who_can_help()}"
    return viewer.error(execution.error_code, execution.error_msg) or ""


def may_hold_output(execution: Execution) -> bool:
    """Return whether a message about this run may be its own output, and not a sentence of ours."""
    trigger = arming.trigger_of(execution.definition)
    return execution.status == Status.SUCCEEDED and isinstance(trigger, ChatTrigger)


def _reply(viewer: Viewer) -> str:
    execution = viewer.execution
    trigger = arming.trigger_of(execution.definition)
    if viewer.restricted or not isinstance(trigger, ChatTrigger):
        return _("%(name)s has finished.") % {"name": execution.definition.name}
    reply = state_of(execution).get(trigger.output_var)
    if reply is None or reply == "":
        return _("The workflow finished, and wrote no reply to %(name)s.") % {"name": trigger.output_var}
    return jsontext.as_text(reply)
