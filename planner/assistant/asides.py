"""The two short calls beside an answer: what the member wants, and what they might ask next."""

import re
from time import monotonic
from typing import Any, Literal

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards.fence import Fence
from agent_platform.llm.calls import chat, json_in
from agent_platform.text import shorten
from planner.assistant import prompts
from planner.assistant.conversations import shown
from planner.assistant.turns import Turn
from tools.given_addresses import addresses_in
from workflows.models import Definition

SECONDS = 20
# Far more than either reply needs, because a model may reason first.
MOST_TOKENS = 1000
EXCERPT_CHARS = 2000
CONTEXT_MESSAGES, CONTEXT_CHARS = 2, 300
MOST_SUGGESTIONS, SUGGESTION_CHARS = 3, 200

# The answer would fail in the same way.
_HOPELESS = {"AGENT_QUOTA_EXCEEDED", "MODEL_NOT_CONFIGURED", "MODEL_NOT_FOUND", "MODEL_DISABLED"}

Intent = Literal["CHAT", "BUILD", "REVISE"]


def classify(turn: Turn, history: list[dict[str, Any]], draft: Definition | None) -> Intent:
    """CHAT, unless the model plainly says otherwise."""
    fence, instructions = Fence(), prompts.CLASSIFIER
    if draft:
        instructions += f"\n{prompts.CLASSIFIER_WITH_DRAFT}{fence.around(draft.name, 'draft')}."
    lines = [
        f"Earlier, the {each['role']} said: {fence.around(each['content'][:CONTEXT_CHARS], 'history')}"
        for each in history[-1 - CONTEXT_MESSAGES : -1]
    ]
    lines.append(f"The last message: {fence.around(turn.question.content[:EXCERPT_CHARS], 'message')}")
    try:
        reply = _ask(turn, "assistant_classifier", fence, instructions, lines)
    except PlatformError as error:
        if error.code in _HOPELESS:
            raise
        message = _("It could not be told whether this asks for a workflow, so it was answered. %(cause)s")
        turn.warnings.append(message % {"cause": error.message})
        return "CHAT"
    match [word for word in re.findall(r"\w+", reply.upper()) if word not in ("JSON", "INTENT")]:
        case ["REVISE"] if draft:
            return "REVISE"
        case ["BUILD"]:
            return "BUILD"
    return "CHAT"


def suggest(turn: Turn) -> list[str]:
    """None if the call fails, which the usage log records: the answer stands without them."""
    fence = Fence()
    lines = [
        f"The user asked: {fence.around(turn.question.content[:EXCERPT_CHARS], 'message')}",
        f"The answer was: {fence.around(''.join(turn.text)[:EXCERPT_CHARS], 'answer')}",
    ]
    try:
        given = json_in(_ask(turn, "assistant_suggestions", fence, prompts.SUGGESTIONS, lines))
    except PlatformError:
        return []
    texts = [each.strip() for each in given if isinstance(each, str)] if isinstance(given, list) else []
    # A click sends one as the member's own message, whose addresses the model may open.
    chosen = list(dict.fromkeys(text for text in texts if text and not addresses_in(text)))[:MOST_SUGGESTIONS]
    return [shown(shorten(text, SUGGESTION_CHARS)) for text in chosen]


def _ask(turn: Turn, scene: str, fence: Fence, instructions: str, lines: list[str]) -> str:
    turn.go_on()
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": "\n".join(lines)}]
    return chat(
        turn.identity,
        fence.explained(messages),
        purpose=turn.purpose(scene),
        model=turn.agent.model_id,
        temperature=0,
        max_tokens=MOST_TOKENS,
        deadline=monotonic() + SECONDS,
    ).text
