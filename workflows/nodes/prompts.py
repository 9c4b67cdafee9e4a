"""The settings, the prompts and the model call that are shared by the nodes that ask a model."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from agent_platform.guards.fence import Fence
from agent_platform.hints import Hint
from agent_platform.llm.calls import ChatReply, ModelError, Usage, chat
from agent_platform.llm.replies import Messages
from workflows.dsl import paths, templates
from workflows.dsl.fields import Templated
from workflows.dsl.nodetypes import NodeType
from workflows.dsl.paths import State
from workflows.nodes.base import Context

ModelId = Annotated[
    int | str | None,
    Templated(),
    Field(description="A model's id or name. Without it, the tenant's enabled models in their order."),
    Hint(
        "Model", "Without one, your enabled models are tried in their order.", names="models", checked_by="V8"
    ),
]
Temperature = Annotated[
    float | None,
    Field(ge=0, le=2),
    Templated(),
    Field(description="Sent only when it is set."),
    Hint(help="Low gives steady replies, and high gives varied ones.", advanced=True),
]
MaxTokens = Annotated[
    int | None,
    Field(ge=1),
    Templated(),
    Field(description="A reply that is cut short by this fails the step."),
    Hint("Longest reply, in tokens", advanced=True),
]


def text(template: str, state: State, fence: Fence) -> str:
    """Fill in a template, with each value that it brings in fenced as data."""
    return templates.text(template, state, lambda value, path: fence.around(value, paths.show(path)))


def messages(system: str, prompt: str, state: State, fence: Fence) -> list[dict[str, Any]]:
    """Return the opening messages of a conversation, from two templates. The first may be empty."""
    written = (("system", system), ("user", prompt))
    return fence.explained(
        [{"role": role, "content": text(template, state, fence)} for role, template in written if template]
    )


def ask(context: Context, node: NodeType, state: State, conversation: Messages, **options: Any) -> ChatReply:
    """Call the model with the node's three settings, and charge the step whether that succeeds or not."""
    try:
        reply = chat(
            context.run.gateway.identity(),
            conversation,
            purpose=context.run.purpose,
            model=node.resolve("model_id", state),
            temperature=node.resolve("temperature", state),
            max_tokens=node.resolve("max_tokens", state),
            deadline=context.deadline,
            **options,
        )
    except ModelError as error:
        _charge(context, error.usage)
        raise
    _charge(context, reply.usage)
    return reply


def _charge(context: Context, usage: Usage | None) -> None:
    """Add a call's tokens to those of the step's earlier calls."""
    if usage and (earlier := context.usage):
        usage = replace(
            usage,
            prompt_tokens=earlier.prompt_tokens + usage.prompt_tokens,
            completion_tokens=earlier.completion_tokens + usage.completion_tokens,
            total_tokens=earlier.total_tokens + usage.total_tokens,
            source="ESTIMATED" if earlier.source == "ESTIMATED" else usage.source,
        )
    context.usage = usage or context.usage
