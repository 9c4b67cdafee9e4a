from typing import Annotated, Any, Literal

from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform.errors import PlatformError
from agent_platform.guards.fence import Fence
from agent_platform.llm.calls import ModelError, chat
from workflows.dsl.fields import Output, Templated, Text
from workflows.nodes import prompts
from workflows.nodes.base import Context, Done, Effect, SinkKind, StepNode, node_type


@node_type("llm")
class LlmNode(StepNode):
    """Asks a model, and writes its reply. The values in its prompts are fenced as data."""

    effect = Effect.READ
    sinks = dict.fromkeys(("prompt", "systemPrompt"), SinkKind.LLM_PROMPT)

    prompt: Text = Field(min_length=1)
    """What to ask."""
    system_prompt: Text = ""
    """Standing instructions."""
    model_id: Annotated[int | str | None, Templated()] = None
    """A model's id or name. Without it, the tenant's first enabled model."""
    temperature: Annotated[float | None, Field(ge=0, le=2), Templated()] = None
    """Sent only when it is set."""
    max_tokens: Annotated[int | None, Field(ge=1), Templated()] = None
    """A reply that is cut short by this fails the step."""
    on_truncate: Literal["fail", "cut"] = "fail"
    """For a value that is too long for a prompt. `cut` sends its beginning, with a warning on the step."""
    output_var: Output = "llm_output"
    """Receives the reply."""

    def run(self, context: Context) -> Done:
        state = context.state
        context.input = messages = self._messages(context)
        try:
            reply = chat(
                context.run.gateway.identity(),
                messages,
                purpose=context.run.purpose,
                model=self.resolve("model_id", state),
                temperature=self.resolve("temperature", state),
                max_tokens=self.resolve("max_tokens", state),
                deadline=context.deadline,
            )
        except ModelError as error:
            context.usage = error.usage
            raise
        context.usage = reply.usage
        return Done({self.output_var: reply.text})

    def _messages(self, context: Context) -> list[dict[str, Any]]:
        fence = Fence()
        messages = prompts.messages(self.system_prompt, self.prompt, context.state, fence)
        if fence.cuts and self.on_truncate == "fail":
            fix = _('Shorten it in an earlier step, or set "onTruncate": "cut" to send only its beginning.')
            raise PlatformError("LIMIT_EXCEEDED", f"{fence.cuts[0].cause} {fix}", status=413)
        context.warnings += fence.warnings
        return messages
