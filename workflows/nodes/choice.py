import re
import unicodedata
from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import Field, field_validator

from agent_platform.errors import PlatformError, listing
from agent_platform.guards import jsontext
from agent_platform.guards.fence import Fence
from agent_platform.hints import Hint
from workflows.dsl import paths
from workflows.dsl.fields import Route, Text, Variable, Writes
from workflows.nodes import prompts
from workflows.nodes.base import Context, Done, Effect, Look, SinkKind, StepNode, node_type
from workflows.nodes.prompts import MaxTokens, ModelId, Temperature

INSTRUCTION = "Reply with exactly one of these choices, and nothing else: {choices}"

_QUOTES = " \"'`\u2018\u2019\u201c\u201d\u201e«»「」『』"
# Thai, Lao, kana and Han are written without spaces.
_UNSPACED = r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
_LETTER = rf"(?!{_UNSPACED})\w"
_NEGATION = "[不非未无無没沒]"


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
    """The route when the reply names no choice, or several. Without it, the step then fails."""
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
        messages[-1]["content"] += "\n\n" + INSTRUCTION.format(
            choices=", ".join(map(jsontext.dumps, self.choices))
        )
        return messages

    def run(self, context: Context) -> Done:
        fence = Fence()
        context.input = messages = self._messages(context.state, fence)
        context.warnings += fence.warnings
        reply = prompts.ask(context, self, context.state, messages).text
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
    by_word, said = {_plain(choice): choice for choice in choices}, _plain(reply)
    if said in by_word:
        return by_word[said]
    # The longest first, so that "not spam" doesn't also count as "spam".
    named = set(re.findall("|".join(map(_whole, sorted(by_word, key=len, reverse=True))), said))
    return by_word[named.pop()] if len(named) == 1 else None


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).strip(_QUOTES)


def _whole(word: str) -> str:
    """A pattern for the word where it is no part of another.

    With no spaces to go by, any neighbour may make another word of a single character, and a negation
    makes one of any word.
    """
    if re.fullmatch(_UNSPACED, word):
        return f"(?<!{_UNSPACED}){word}(?!{_UNSPACED})"
    before = _LETTER if re.match(_LETTER, word) else _NEGATION
    after = f"(?!{_LETTER})" if re.match(_LETTER, word[-1]) else ""
    return f"(?<!{before}){re.escape(word)}{after}"
