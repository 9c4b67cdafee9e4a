from typing import Annotated, Any, Literal

from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform.errors import PlatformError
from agent_platform.guards.fence import Fence
from agent_platform.hints import Hint
from workflows.dsl.fields import Output, Text
from workflows.dsl.paths import State
from workflows.nodes import prompts
from workflows.nodes.base import Context, Done, Effect, Look, SinkKind, StepNode, node_type
from workflows.nodes.prompts import MaxTokens, ModelId, Temperature


@node_type("llm")
class LlmNode(StepNode):
    """Asks a model, and writes its reply. The values in its prompts are fenced as data."""

    look = Look(
        "Ask a model",
        "Has a model write, summarise or extract something.",
        icon="auto_awesome",
        group="ai",
        order=1,
    )
    effect = Effect.READ
    sinks = dict.fromkeys(("prompt", "systemPrompt"), SinkKind.LLM_PROMPT)

    prompt: Annotated[Text, Hint(widget="text")] = Field(min_length=1)
    """What to ask."""
    system_prompt: Annotated[Text, Hint(widget="text")] = ""
    """Standing instructions."""
    model_id: ModelId = None
    temperature: Temperature = None
    max_tokens: MaxTokens = None
    on_truncate: Annotated[
        Literal["fail", "cut"],
        Hint(
            "If a value is too long",
            "A prompt has room for only so much of each variable.",
            labels={"fail": "Fail the step", "cut": "Send its beginning"},
            advanced=True,
        ),
    ] = "fail"
    """For a value that is too long for a prompt. `cut` sends its beginning, with a warning on the step."""
    output_schema: Annotated[
        dict[str, Any] | None,
        Hint(
            "Shape of the reply",
            "Gives fields in place of text. A reply that doesn't fit fails the attempt.",
            widget="schema",
        ),
    ] = None
    """A JSON Schema. The output is then the parsed value, and a reply that doesn't fit fails the attempt."""
    output_var: Annotated[Output, Hint("Save the result as")] = "llm_output"
    """Receives the reply."""

    def schema_of(self, variable: str) -> dict[str, Any] | None:
        return self.output_schema

    def input_from(self, state: State, tenant_id: int) -> Any:
        return prompts.messages(self.system_prompt, self.prompt, state, Fence())

    def run(self, context: Context) -> Done:
        context.input = messages = self._messages(context)
        reply = prompts.ask(context, self, context.state, messages, output_schema=self.output_schema)
        if reply.tool_calls:
            message = _("The model called a tool, and was offered none. Try again, or choose another model.")
            raise PlatformError("MODEL_OUTPUT_INVALID", message, retryable=True)
        return Done({self.output_var: reply.text if self.output_schema is None else reply.value})

    def _messages(self, context: Context) -> list[dict[str, Any]]:
        fence = Fence()
        messages = prompts.messages(self.system_prompt, self.prompt, context.state, fence)
        if fence.cuts and self.on_truncate == "fail":
            fix = _('Shorten it in an earlier step, or set "onTruncate": "cut" to send only its beginning.')
            raise PlatformError("LIMIT_EXCEEDED", f"{fence.cuts[0].cause} {fix}", status=413)
        context.warnings += fence.warnings
        return messages
