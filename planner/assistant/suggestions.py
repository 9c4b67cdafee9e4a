"""Asks a model for the questions that the member might ask next."""

from agent_platform.errors import PlatformError
from agent_platform.guards.fence import Fence
from agent_platform.llm.calls import json_in
from agent_platform.text import shorten
from planner.assistant import prompts
from planner.assistant.conversations import sanitized
from planner.assistant.short_calls import EXCERPT_CHARS, ask
from planner.assistant.turn_state import Turn
from tools.http.given_addresses import addresses_in

MAX_SUGGESTIONS, SUGGESTION_CHARS = 3, 200


def suggest(turn: Turn) -> list[str]:
    """Return up to three follow-up questions, or none if the call fails, which the usage log records."""
    fence = Fence()
    lines = [
        f"The user asked: {fence.around(turn.question.content[:EXCERPT_CHARS], 'message')}",
        f"The answer was: {fence.around(''.join(turn.text)[:EXCERPT_CHARS], 'answer')}",
    ]
    try:
        given = json_in(ask(turn, "assistant_suggestions", fence, prompts.SUGGESTIONS, lines))
    except PlatformError:
        return []
    texts = [each.strip() for each in given if isinstance(each, str)] if isinstance(given, list) else []
    # A click sends one as the member's own message, whose addresses the model may open.
    chosen = list(dict.fromkeys(text for text in texts if text and not addresses_in(text)))[:MAX_SUGGESTIONS]
    return [sanitized(shorten(text, SUGGESTION_CHARS)) for text in chosen]
