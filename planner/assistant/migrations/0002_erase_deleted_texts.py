"""Erases the usage log's inputs of deleted runs and conversations, and links the rest to their conversations.

Rows from before this migration name no conversation. Each is matched to the question that it was made for,
by its time and its text. A row that matches none loses its input, as it may be a deleted conversation's.
"""

import re
from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef

LONGEST_REPLY = timedelta(hours=1)
ERASED = {"input_text": "", "text_time": None}


def erase_deleted_texts(apps: Any, _editor: Any) -> None:
    rows = apps.get_model("llm", "UsageLog")._base_manager.exclude(text_time=None)
    messages = apps.get_model("assistant", "Message")._base_manager
    runs = apps.get_model("workflows", "Execution")._base_manager

    of_runs = rows.filter(scene="workflow").exclude(execution_id=None)
    of_runs.filter(~Exists(runs.filter(pk=OuterRef("execution_id")))).update(**ERASED)
    followers = messages.filter(execution_id=OuterRef("execution_id"), conversation__user=OuterRef("user_id"))
    of_runs.exclude(agent_code="").filter(~Exists(followers)).update(**ERASED)

    unlinked = rows.filter(scene__startswith="assistant", conversation_id=None)
    for user_id in set(unlinked.values_list("user_id", flat=True).distinct()):
        _link(unlinked.filter(user_id=user_id), messages.filter(role="USER", conversation__user=user_id))
    unlinked.update(**ERASED)


def _link(rows: Any, questions: Any) -> None:
    """Give each of one member's rows the conversation of the last question before it, if it quotes that."""
    later = list(questions.order_by("-create_time").values_list("create_time", "pk"))
    question, classified = None, False
    for pk in list(rows.order_by("create_time").values_list("pk", flat=True)):
        row = rows.get(pk=pk)
        while later and later[-1][0] <= row.create_time:
            question, classified = questions.get(pk=later.pop()[1]), False
        # Each reply begins with this call, so a second one is for a question that has been deleted.
        if row.scene == "assistant_classifier":
            question = None if classified else question
            classified = row.outcome == "SUCCESS"
        if question and row.create_time - question.create_time < LONGEST_REPLY and _quotes(row, question):
            rows.filter(pk=pk).update(conversation_id=question.conversation_id)


def _quotes(row: Any, question: Any) -> bool:
    """Look for the question's start or end, as a long input is cut. Letters alone count, as it is escaped."""
    text, asked = (re.sub(r"\\u[0-9a-f]{4}|\W", "", each) for each in (row.input_text, question.content))
    return bool(asked) and (asked[:200] in text or asked[-200:] in text)


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0001_initial"),
        ("llm", "0002_running_calls"),
        ("workflows", "0001_initial"),
    ]

    operations = [migrations.RunPython(erase_deleted_texts, migrations.RunPython.noop)]
