"""Asks a model whether a message wants an answer, a new workflow or a change to the last draft."""

import re
from typing import Any, Literal, NamedTuple

from agent_platform.errors import PlatformError
from agent_platform.guards.fence import Fence
from planner.assistant import passage_search, prompts
from planner.assistant.short_calls import EXCERPT_CHARS, ask
from planner.assistant.turn_state import Turn
from workflows.models import Definition

CONTEXT_MESSAGES, CONTEXT_CHARS = 4, 300
QUERY_CHARS = 300
# After these errors the answer would fail in the same way.
_FATAL_CODES = {"AGENT_QUOTA_EXCEEDED", "MODEL_NOT_CONFIGURED", "MODEL_NOT_FOUND", "MODEL_DISABLED"}

_SEARCH = re.compile(r"\bSEARCH\b[*\"]*\s*[:\uff1a](.*)", re.IGNORECASE | re.DOTALL)


class Classification(NamedTuple):
    intent: Literal["CHAT", "BUILD", "REVISE"] = "CHAT"
    query: str = ""
    """Keywords with which to search the agent's documents, if the model gave any."""
    failure: PlatformError | None = None
    """The error, if the model could not be asked."""


def classify(turn: Turn, history: list[dict[str, Any]], draft: Definition | None) -> Classification:
    """Classify the message within its conversation. It is CHAT, unless the model plainly says otherwise."""
    fence, instructions = Fence(), prompts.CLASSIFIER
    if draft:
        instructions += f"\n{prompts.CLASSIFIER_WITH_DRAFT}{fence.around(draft.name, 'draft')}."
    if samples := passage_search.samples(turn.agent):
        instructions += f"\n\n{prompts.SEARCH}{prompts.SEARCH_IN_SAMPLES}{fence.around(samples, 'samples')}"
    elif turn.agent.built_in:
        instructions += f"\n\n{prompts.SEARCH}{prompts.SEARCH_IN_MANUAL}"
    lines = [
        f"Earlier, the {each['role']} said: {fence.around(each['content'][:CONTEXT_CHARS], 'history')}"
        for each in history[-1 - CONTEXT_MESSAGES : -1]
    ]
    lines.append(f"The last message: {fence.around(turn.question.content[:EXCERPT_CHARS], 'message')}")
    try:
        reply = ask(turn, "assistant_classifier", fence, instructions, lines)
    except PlatformError as error:
        if error.code in _FATAL_CODES:
            raise
        return Classification(failure=error)
    verdict, *search = _SEARCH.split(reply, maxsplit=1)
    match [word for word in re.findall(r"\w+", verdict.upper()) if word not in ("JSON", "INTENT")]:
        case ["REVISE"] if draft:
            return Classification("REVISE")
        case ["BUILD"]:
            return Classification("BUILD")
    # Any line after the first that has words is the model's own comment.
    keywords = (re.findall(r"\w[\w'-]*", line[:QUERY_CHARS]) for line in "".join(search).splitlines())
    return Classification(query=" ".join(next(filter(None, keywords), [])))
