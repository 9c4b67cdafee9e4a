"""The two short calls beside an answer: what the member means, and what they might ask next."""

import re
from time import monotonic
from typing import Any, Literal, NamedTuple

from agent_platform.errors import PlatformError
from agent_platform.guards.fence import Fence
from agent_platform.llm.calls import chat, json_in
from agent_platform.text import shorten
from planner.assistant import passages, prompts
from planner.assistant.conversations import shown
from planner.assistant.turns import Turn
from tools.http.given_addresses import addresses_in
from workflows.models import Definition

SECONDS = 20
# Far more than either reply needs, because a model may reason first.
MAX_TOKENS = 1000
EXCERPT_CHARS = 2000
CONTEXT_MESSAGES, CONTEXT_CHARS = 4, 300
QUERY_CHARS = 300
MAX_SUGGESTIONS, SUGGESTION_CHARS = 3, 200

# The answer would fail in the same way.
_HOPELESS = {"AGENT_QUOTA_EXCEEDED", "MODEL_NOT_CONFIGURED", "MODEL_NOT_FOUND", "MODEL_DISABLED"}

_SEARCH = re.compile(r"\bSEARCH\b[*\"]*\s*[:\uff1a](.*)", re.IGNORECASE | re.DOTALL)


class Meaning(NamedTuple):
    intent: Literal["CHAT", "BUILD", "REVISE"] = "CHAT"
    query: str = ""
    """What to search the agent's documents for, if the model said."""
    failure: PlatformError | None = None
    """Why the model could not be asked."""


def interpret(turn: Turn, history: list[dict[str, Any]], draft: Definition | None) -> Meaning:
    """Ask what the message means in its conversation. It is CHAT, unless the model plainly says otherwise."""
    fence, instructions = Fence(), prompts.CLASSIFIER
    if draft:
        instructions += f"\n{prompts.CLASSIFIER_WITH_DRAFT}{fence.around(draft.name, 'draft')}."
    if samples := passages.samples(turn.agent):
        instructions += f"\n\n{prompts.SEARCH}{prompts.SEARCH_IN_SAMPLES}{fence.around(samples, 'samples')}"
    elif turn.agent.built_in:
        instructions += f"\n\n{prompts.SEARCH}{prompts.SEARCH_IN_MANUAL}"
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
        return Meaning(failure=error)
    verdict, *search = _SEARCH.split(reply, maxsplit=1)
    match [word for word in re.findall(r"\w+", verdict.upper()) if word not in ("JSON", "INTENT")]:
        case ["REVISE"] if draft:
            return Meaning("REVISE")
        case ["BUILD"]:
            return Meaning("BUILD")
    # Any line after the first that has words is the model's own comment.
    keywords = (re.findall(r"\w[\w'-]*", line[:QUERY_CHARS]) for line in "".join(search).splitlines())
    return Meaning(query=" ".join(next(filter(None, keywords), [])))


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
    chosen = list(dict.fromkeys(text for text in texts if text and not addresses_in(text)))[:MAX_SUGGESTIONS]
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
        max_tokens=MAX_TOKENS,
        deadline=monotonic() + SECONDS,
    ).text
