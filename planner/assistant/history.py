"""Selects the part of a conversation that is sent to the model."""

from typing import Any, NamedTuple

from planner.assistant.models import Message

MAX_MESSAGES = 20
MAX_CHARS = 32_000


class History(NamedTuple):
    messages: list[dict[str, Any]]
    """The messages in the model's format, ending with the question."""
    complete: bool


def up_to(question: Message) -> History:
    """Return the question and the newest earlier messages that fit the limits. None is truncated."""
    earlier = question.conversation.messages.filter(pk__lt=question.pk).exclude(content="").order_by("-pk")
    rows = list(earlier.values_list("role", "content")[: MAX_MESSAGES + 1])
    kept, chars_left = [(question.role, question.content)], MAX_CHARS
    for role, content in rows[:MAX_MESSAGES]:
        if (chars_left := chars_left - len(content)) < 0:
            break
        kept.append((role, content))
    return History(_alternating(kept[::-1]), complete=len(kept) > len(rows))


def _alternating(rows: list[tuple[str, str]]) -> list[dict[str, Any]]:
    """Return the rows as messages that begin with the user and alternate, as some models demand."""
    messages: list[dict[str, Any]] = []
    for role, content in rows:
        if messages and messages[-1]["role"] == role.lower():
            messages[-1]["content"] += f"\n\n{content}"
        elif messages or role == Message.Role.USER:
            messages.append({"role": role.lower(), "content": content})
    return messages
