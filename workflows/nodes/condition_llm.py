from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import Field, field_validator

from agent_platform.errors import PlatformError, listing
from agent_platform.guards import jsontext
from agent_platform.guards.fence import Fence
from agent_platform.hints import Hint
from agent_platform.text import normalize
from workflows.dsl import paths
from workflows.dsl.fields import Route, Text, Variable, Writes
from workflows.nodes import prompts
from workflows.nodes.base import Context, Done, Effect, Look, SinkKind, StepNode, node_type
from workflows.nodes.prompts import MaxTokens, ModelId, Temperature

INSTRUCTION = "Reply with exactly one of these choices, and nothing else: {choices}"
REMINDER = "That is not one of the choices."

_QUOTES = " \"'`\u2018\u2019\u201c\u201d\u201e«»「」『』"
_WRAPPING = _QUOTES + "*_"
_FULL_STOPS = ".!。"


@node_type("condition.llm")
class ChoiceNode(StepNode):
    """Chooses a route: the one of its choices that a model answers with."""

    look = Look(
        "Let a model choose",
        "Goes the way that a model picks from your choices.",
        icon="alt_route",
        group="ai",
        order=2,
        starter={"prompt": "", "choices": ["yes", "no"]},
    )
    effect = Effect.READ
    sinks = dict.fromkeys(["prompt"], SinkKind.LLM_PROMPT)

    prompt: Annotated[Text, Hint(widget="text")] = Field(min_length=1)
    """What to decide. The choices are added to it."""
    choices: Annotated[list[Route], Hint(help="Each is a way out on the canvas.")] = Field(min_length=1)
    """The route keys that the model chooses from."""
    default: Annotated[Route | None, Hint("Otherwise")] = None
    """The route when the model, asked twice, replies with no choice. Without it, the step then fails."""
    model_id: ModelId = None
    temperature: Temperature = None
    max_tokens: MaxTokens = None
    output_var: Annotated[Variable | None, Writes(), Hint("Save the choice as", advanced=True)] = None
    """Receives the route."""

    @field_validator("choices")
    @classmethod
    def _can_be_told_apart(cls, choices: list[str]) -> list[str]:
        words = {_plain(choice) for choice in choices}
        if "" in words or len(words) < len(choices):
            raise ValueError(_("The choices must be words that differ in more than case and quotes."))
        return choices

    def routes(self) -> list[str]:
        return list(dict.fromkeys([*self.choices, *([self.default] if self.default else [])]))

    def input_from(self, state: paths.State, tenant_id: int) -> Any:
        return self._messages(state, Fence())

    def _messages(self, state: paths.State, fence: Fence) -> list[dict[str, Any]]:
        messages = prompts.messages("", self.prompt, state, fence)
        messages[-1]["content"] += f"\n\n{self._instruction()}"
        return messages

    def _instruction(self) -> str:
        return INSTRUCTION.format(choices=", ".join(map(jsontext.dumps, self.choices)))

    def run(self, context: Context) -> Done:
        fence = Fence()
        context.input = messages = self._messages(context.state, fence)
        context.warnings += fence.warnings
        reply = prompts.ask(context, self, context.state, messages).text
        if chosen(reply, self.choices) is None:
            again = [
                {"role": "assistant", "content": reply},
                {"role": "user", "content": f"{REMINDER} {self._instruction()}"},
            ]
            reply = prompts.ask(context, self, context.state, [*messages, *again]).text
        route = chosen(reply, self.choices) or self._fall_back(reply, context)
        return Done(dict.fromkeys(self.outputs(context.node_id), route), route=route)

    def _fall_back(self, reply: str, context: Context) -> str:
        cause = _("The model replied %(reply)s, which is not exactly one of: %(choices)s.") % {
            "reply": paths.describe(reply),
            "choices": listing(self.choices),
        }
        if self.default is None:
            fix = _("Reword the prompt, or add a default.")
            raise PlatformError("WORKFLOW_CHOICE_UNCLEAR", f"{cause} {fix}", retryable=True)
        context.warnings.append(f"{cause} " + _("The default was taken."))
        return self.default


def chosen(reply: str, choices: list[str]) -> str | None:
    """Return the choice that is the whole reply. One that it only contains may be negated there."""
    for spelling in (_plain, _bare):
        matches = [choice for choice in choices if spelling(choice) == spelling(reply)]
        if len(matches) == 1 and spelling(reply):
            return matches[0]
    return None


def _plain(text: str) -> str:
    return " ".join(normalize("NFKC", text).casefold().split()).strip(_QUOTES)


def _bare(text: str) -> str:
    """Return the text without Markdown's emphasis and a closing full stop too."""
    return _plain(text).lstrip(_WRAPPING).rstrip(_WRAPPING + _FULL_STOPS)
