"""Generates a model's reply to a message: a planned draft, a loop over tools, or a plain answer."""

from time import monotonic
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards.fence import Fence, Kind
from agent_platform.llm import failure_causes
from agent_platform.llm.calls import ChatReply, ToolCall, chat
from planner import failure_messages, permissions, planning, time_zone
from planner.assistant import chinese_keywords, history, intent, passage_search, prompts
from planner.assistant.conversations import sanitized
from planner.assistant.models import Message
from planner.assistant.serializers import CitationView
from planner.assistant.turn_state import Turn
from tools.agents import Observation, offer, run_loop
from tools.gateway import Gateway
from tools.knowledge import bases, manual, retrieval
from workflows.models import Definition

ANSWER_SECONDS = 600
MAX_ROUNDS = 6


def answer(turn: Turn) -> None:
    try:
        _route(turn)
    except PlatformError as error:
        raise _explained(turn, error) from None


def _route(turn: Turn) -> None:
    past, draft = history.up_to(turn.question), _last_draft(turn)
    classification = intent.classify(turn, past.messages, draft)
    if classification.intent != "CHAT":
        _plan(turn, draft if classification.intent == "REVISE" else None)
        return
    turn.route = Message.Route.TOOLS if turn.agent.tools else Message.Route.CHAT
    reply = _converse(turn, past.messages, classification.query)
    # These two warnings describe an answer, so a reply that fails has neither.
    if classification.failure:
        message = _(
            "It could not be told whether this asks for a workflow, so it was taken as a question. "
            "To have one drafted, send it again. %(cause)s"
        )
        turn.warnings.append(
            message % {"cause": failure_causes.message_for(turn.identity, classification.failure)}
        )
    if not past.complete:
        turn.warnings.append(_("The conversation is long, so the model was shown only its latest messages."))
    turn.reasoning = turn.reasoning or [reply.reasoning]
    turn.finish(reply.text)


def _explained(turn: Turn, error: PlatformError) -> PlatformError:
    """Return the error in a member's terms. Its own advice may be for a workflow's author."""
    names = {"agent": turn.agent.name, "count": MAX_ROUNDS}
    match error.code:
        case "WORKFLOW_AGENT_LOOP_NOT_CONVERGED":
            message = _(
                "The model had no answer after %(count)d rounds with its tools. Ask something narrower."
            )
        case "MODEL_NOT_FOUND":
            message = _(
                "The model of %(agent)s was deleted. An administrator can choose another, under Agents."
            )
        case "KNOWLEDGE_BASE_NOT_FOUND":
            message = _(
                "The knowledge base of %(agent)s was deleted. "
                "An administrator can choose another, under Agents."
            )
        case _:
            # The planner has already reworded its own errors.
            return (
                error
                if turn.route == Message.Route.PLANNER
                else failure_messages.explained(error, turn.identity)
            )
    return PlatformError(error.code, message % names)


def _last_draft(turn: Turn) -> Definition | None:
    planned = turn.question.conversation.messages.exclude(definition_id=None).order_by("pk")
    last = planned.values_list("definition_id", flat=True).last()
    return permissions.visible(turn.identity).only("name").filter(pk=last).first() if last else None


def _plan(turn: Turn, base: Definition | None) -> None:
    turn.route = Message.Route.PLANNER
    opening = _("Revising %(name)s…") % {"name": sanitized(base.name)} if base else _("Drafting a workflow…")
    turn.emit("PLANNING", round=0, outcome="STARTED", message=opening, errors=[])
    draft = planning.plan(
        turn.identity,
        turn.question.content,
        base_def_id=base.pk if base else None,
        on_round=lambda each: turn.emit("PLANNING", **each.model_dump(by_alias=True)),
        purpose=turn.purpose("assistant_planner"),
        model=turn.agent.model_id,
        on_delta=lambda _kind, _piece: turn.keep_alive(),
    )
    turn.definition_id = draft.def_id
    turn.add_delta("text", draft.summary)
    turn.finish(draft.summary)


def _converse(turn: Turn, past: list[dict[str, Any]], query: str) -> ChatReply:
    fence, deadline = Fence(), monotonic() + ANSWER_SECONDS
    times = f"{prompts.TIMES} {time_zone.today_in_words(turn.identity)}"
    parts = [turn.agent.persona, prompts.MANNER, times, *_knowledge(turn, query, fence, deadline)]
    messages = fence.explained([{"role": "system", "content": "\n\n".join(filter(None, parts))}, *past])
    turn.warnings += fence.warnings
    turn.keep_alive()
    options: dict[str, Any] = {"model": turn.agent.model_id, "on_delta": turn.add_delta, "deadline": deadline}
    if not turn.agent.tools:
        return chat(turn.identity, messages, purpose=turn.purpose("assistant"), **options)

    def on_tool(_call: ToolCall, seen: Observation) -> None:
        turn.keep_alive()
        turn.warnings += seen.warnings
        if turn.text and turn.text[-1] != "\n\n":
            turn.add_delta("text", "\n\n")

    purpose, tools = turn.purpose("assistant_tools"), turn.agent.tools
    gateway = Gateway(turn.identity.user_id, turn.identity.tenant_id, purpose=purpose)
    turn.warnings += offer(gateway, tools).warnings
    options |= {"max_steps": MAX_ROUNDS, "hosts": turn.agent.hosts}
    return run_loop(gateway, messages, tools, purpose=purpose, on_tool=on_tool, **options)


def _knowledge(turn: Turn, query: str, fence: Fence, deadline: float) -> list[str]:
    """Search the agent's knowledge base, record the references, and return paragraphs for the prompt."""
    turn.keep_alive()
    if turn.agent.knowledge_base_id:
        base = bases.get(turn.identity.tenant_id, turn.agent.knowledge_base_id)
    elif turn.agent.built_in:
        try:
            base = manual.install(turn.identity)
        except PlatformError as error:
            message = _("%(base)s was not searched. %(cause)s")
            turn.warnings.append(message % {"base": manual.MANUAL, "cause": error.message})
            return []
    else:
        return []
    purpose = turn.purpose("assistant_retrieval")

    def search(words: str) -> list[retrieval.FoundPassage]:
        turn.keep_alive()
        if not turn.agent.knowledge_base_id:
            words = chinese_keywords.in_english(words)
        found = retrieval.search(turn.identity, base, words, purpose=purpose, deadline=deadline)
        turn.warnings += found.warnings
        return found.results

    numbered = list(enumerate(passage_search.find(search, query, turn.question), 1))
    turn.references = [CitationView(number=number, **vars(each)).model_dump() for number, each in numbered]
    fenced = [
        f"[{number}] " + fence.around(f"{each.title}: {each.heading}\n{each.text}", each.source, Kind.PASSAGE)
        for number, each in numbered
    ]
    return [prompts.PASSAGES, *fenced] if fenced else [prompts.NO_PASSAGES]
