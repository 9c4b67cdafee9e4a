"""The agent loop, in which a model may call read-only tools before it answers.

`run_loop` drives it in this process. A workflow drives the same pieces, and makes a step of each.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, suggestion
from agent_platform.guards import jsontext
from agent_platform.guards.fence import Fence, Kind
from agent_platform.json_schema.keywords import subschemas
from agent_platform.llm.calls import ChatReply, ModelError, Purpose, ToolCall, ToolSpec, chat
from agent_platform.llm.replies import Messages
from agent_platform.tenancy.hosts import checked_hosts
from tools.gateway import Gateway
from tools.http.allowed_addresses import Reach
from tools.registry import Risk, Tool

MAX_CALLS = 8
"""The most tool calls that are made in one round."""
LAST_ROUND = "No more tools can be called. Give your final answer now, from what you have."

# The model can mend none of these.
_FATAL = {
    "AGENT_NO_LOGIN_CONTEXT",
    "AGENT_NO_TENANT_CONTEXT",
    "AGENT_CROSS_TENANT_DENIED",
    "AGENT_DISABLED",
    "AGENT_QUOTA_EXCEEDED",
    "PLAN_CHANGED",
}


class Offer(NamedTuple):
    specs: list[ToolSpec]
    warnings: list[str]
    """One for each tool that had to be left out."""


@dataclass(frozen=True, slots=True)
class Observation:
    """The result or the error of one tool call of a model's."""

    content: str
    """The fenced text that the model is shown."""
    result: Any = None
    """The result or, if that was truncated, the beginning of its text."""
    error: dict[str, str] | None = None
    warnings: Sequence[str] = ()

    @classmethod
    def of(cls, name: str, result: Any) -> "Observation":
        fence = Fence()
        content = fence.around(result, _("The result of %(tool)s") % {"tool": name}, Kind.TOOL_RESULT)
        if fence.cuts:
            result = jsontext.as_text(result)[: Kind.TOOL_RESULT.limit]
        return cls(content, result, warnings=fence.warnings)

    @classmethod
    def failed(cls, code: str, message: str) -> "Observation":
        # An error may quote a partner's reply, so it is fenced too.
        error = {"code": code, "message": message[: Kind.TOOL_RESULT.limit]}
        content = Fence().around({"error": error}, code, Kind.TOOL_RESULT)
        warning = _("The call failed, and the model was told so. %(message)s (%(code)s)") % error
        return cls(content, error=error, warnings=[warning])


def run_loop(
    gateway: Gateway,
    messages: Messages,
    tools: Sequence[str],
    *,
    purpose: Purpose,
    deadline: float,
    max_steps: int = 5,
    hosts: Collection[str] = (),
    on_tool: Callable[[ToolCall, Observation], None] | None = None,
    **options: Any,
) -> ChatReply:
    """Run the loop and return the final reply. `options`, such as `model`, go to `chat` in each round."""
    conversation, rounds_left = list(messages), max_steps
    while True:
        rounds_left -= 1
        ask = partial(chat, gateway.identity(), purpose=purpose, deadline=deadline, **options)
        if rounds_left <= 0:
            return conclude(ask, conversation)
        reply = take_turn(ask, conversation, offer(gateway, tools).specs)
        if not reply.tool_calls:
            return reply
        reach = Reach(list(conversation), checked_hosts(hosts))
        conversation.append(reply.message)
        for number, call in enumerate(reply.tool_calls):
            if number < MAX_CALLS:
                seen = observe(gateway, tools, call, reach, idempotency_key=uuid4().hex, deadline=deadline)
            else:
                seen = one_too_many()
            conversation.append(answer_to(call, seen.content))
            if on_tool:
                on_tool(call, seen)


# The model's turn


def offer(gateway: Gateway, names: Iterable[str]) -> Offer:
    """Return the specs of those named tools that this user's model may call now."""
    made = Offer([], [])
    for name in dict.fromkeys(names):
        try:
            tool = read_only(gateway.authorize(name))
        except PlatformError as error:
            if error.code in _FATAL:
                raise
            message = _("The model was not offered %(tool)s. %(cause)s")
            made.warnings.append(message % {"tool": name, "cause": error.message})
        else:
            made.specs.append(ToolSpec(tool.name, tool.description, _parameters(tool)))
    return made


def take_turn(ask: Callable[..., ChatReply], messages: Messages, specs: Sequence[ToolSpec]) -> ChatReply:
    """Ask the model for one round. `ask` is `chat` with all but its messages and tools given."""
    return ask(_explained(messages), tools=specs)


def conclude(ask: Callable[..., ChatReply], messages: Messages) -> ChatReply:
    """Ask the model for its final answer, in a round that offers no tools."""
    system, *rest = _explained(messages)
    try:
        reply = ask([{**system, "content": f"{system['content']}\n\n{LAST_ROUND}"}, *rest])
    except ModelError as error:
        if error.code == "MODEL_REPLY_EMPTY":
            raise _not_converged() from None
        raise
    if reply.tool_calls:
        raise _not_converged()
    return reply


def _explained(messages: Messages) -> list[dict[str, Any]]:
    # Even before there is a result to fence, so that every round begins alike and can be cached.
    return Fence(used=True).explained([_with_valid_arguments(message) for message in messages])


def _with_valid_arguments(message: Mapping[str, Any]) -> dict[str, Any]:
    """Return the message with invalid call arguments emptied, as some servers refuse a request with any."""
    copy = deepcopy(dict(message))
    for call in copy.get("tool_calls", ()):
        if not isinstance(arguments_in(call["function"]["arguments"]), dict):
            call["function"]["arguments"] = "{}"
    return copy


def _not_converged() -> PlatformError:
    message = _(
        "The model had no answer in its last round. Raise maxSteps, narrow the goal, or choose another model."
    )
    return PlatformError("WORKFLOW_AGENT_LOOP_NOT_CONVERGED", message, status=502, retryable=True)


def _parameters(tool: Tool) -> dict[str, Any]:
    """Return the tool's schema without what would only cost tokens, or what a model may not choose."""
    schema = deepcopy(tool.args_schema)
    if withheld := _withheld_arguments(tool):
        schema["properties"] = {
            key: each for key, each in schema["properties"].items() if key not in withheld
        }
        text = jsontext.dumps(schema)
        models = {key: each for key, each in schema.pop("$defs", {}).items() if f'/$defs/{key}"' in text}
        schema |= {"$defs": models} if models else {}
    for keywords in subschemas(schema):
        for key, value in list(keywords.items()):
            if key in ("title", "$schema") or key.startswith("x-") or (key, value) == ("default", None):
                del keywords[key]
    return {"properties": {}, **schema}


# The tools' turn


def calls_in(message: Mapping[str, Any]) -> list[ToolCall]:
    """Return the tool calls in a stored `ChatReply.message`."""
    return [
        ToolCall(each["id"], each["function"]["name"], each["function"]["arguments"])
        for each in message["tool_calls"]
    ]


def read_only(tool: Tool) -> Tool:
    """Return the tool, or raise unless its declared risk is READ_ONLY. No override changes that."""
    if tool.risk is not Risk.READ_ONLY:
        message = _("%(tool)s is declared %(risk)s, and a model may call only READ_ONLY tools.")
        raise PlatformError(
            "AGENT_TOOL_NOT_READ_ONLY", message % {"tool": tool.name, "risk": tool.risk}, status=403
        )
    return tool


def observe(
    gateway: Gateway,
    offered: Collection[str],
    call: ToolCall,
    reach: Reach,
    *,
    idempotency_key: str,
    deadline: float,
) -> Observation:
    """Make a model's call. An error that the model might work around is returned, and not raised."""
    try:
        if call.name not in offered:
            facts = {"tool": call.name[:100], "fix": suggestion(call.name, offered)}
            raise PlatformError("AGENT_TOOL_NOT_OFFERED", _("%(tool)s was not offered. %(fix)s") % facts)
        tool = read_only(gateway.authorize(call.name))
        with reach.checking(tool, _checked(tool, call)) as args:
            result = gateway.call(tool.name, args, idempotency_key=idempotency_key, deadline=deadline)
        jsontext.check_depth(result, _("The result"), _max_depth())
    except PlatformError as error:
        if error.code in _FATAL:
            raise
        return Observation.failed(error.code, error.message)
    return Observation.of(tool.name, result)


def one_too_many() -> Observation:
    message = _("Only the first %(limit)d calls of a round are made. Ask again in the next.")
    return Observation.failed("LIMIT_EXCEEDED", message % {"limit": MAX_CALLS})


def answer_to(call: ToolCall, content: str) -> dict[str, Any]:
    return {"role": "tool", "tool_call_id": call.id, "content": content}


def arguments_in(text: str) -> Any:
    """Parse a call's arguments, or return their text if it isn't JSON."""
    try:
        return jsontext.loads(text, "", max_depth=_max_depth())
    except PlatformError:
        return text


def _checked(tool: Tool, call: ToolCall) -> dict[str, Any]:
    if not isinstance(args := arguments_in(call.arguments_text), dict):
        message = _("The arguments must be one valid JSON object, and they were: %(text)s")
        raise PlatformError("AGENT_TOOL_ARGS_INVALID", message % {"text": call.arguments_text[:500]})
    for key in _withheld_arguments(tool):
        if args.get(key) is not None:
            message = _("A model may not choose a secret. Leave out %(key)s.") % {"key": key}
            raise PlatformError("AGENT_TOOL_ARGS_INVALID", message)
    return args


def _withheld_arguments(tool: Tool) -> set[str]:
    """Return the arguments that a model may not give, lest text that it has read choose a secret."""
    return {path[0] for path in tool.secret_args}


def _max_depth() -> int:
    """Return the depth allowed to arguments and results, which are stored two levels down."""
    return int(settings.AGENT_MAX_JSON_DEPTH) - 2
