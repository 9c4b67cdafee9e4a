"""Signal receivers: report a run's end in its chats, erase deleted chats' prompts, and install the demo."""

from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver

from agent_platform.llm import usage_log
from agent_platform.llm.models import UsageLog
from agent_platform.llm.signals import usage_opening
from agent_platform.signals import demo_requested
from planner.assistant import demo, run_messages
from planner.assistant.models import Conversation, Message
from workflows.models import Execution
from workflows.signals import execution_ended


@receiver(execution_ended)
def reply_in_conversations(execution: Execution, **_signal: Any) -> None:
    run_messages.report_end(execution)


@receiver(pre_delete, sender=Conversation)
def erase_prompts(instance: Conversation, **_signal: Any) -> None:
    """Erase the inputs of the conversation's model calls, and of its member's runs in it."""
    rows = UsageLog.rows.of(instance.tenant_id).filter(user_id=instance.user_id)
    run_ids = set(instance.messages.exclude(execution_id=None).values_list("execution_id", flat=True))
    usage_log.erase_texts(rows.filter(conversation_id=instance.pk))
    usage_log.erase_texts(rows.filter(execution_id__in=run_ids))


@receiver(usage_opening)
def keep_no_prompt_of_a_deleted_conversation(row: UsageLog, **_signal: Any) -> None:
    """Drop the input of a call that a reply or a chat workflow makes after its conversation's deletion."""
    if row.conversation_id:
        ids = [row.conversation_id]
    elif row.agent_code and row.execution_id:
        messages = Message.rows.of(row.tenant_id).filter(execution_id=row.execution_id)
        ids = list(messages.values_list("conversation", flat=True))
    else:
        return
    # Locked, so that a deletion either comes first, or finds this row when it erases.
    conversations = Conversation.rows.of(row.tenant_id).filter(pk__in=ids).select_for_update().order_by("pk")
    if row.user_id not in list(conversations.values_list("user", flat=True)):
        row.drop_input()


@receiver(demo_requested)
def offer_templates(**_signal: Any) -> None:
    demo.install()
