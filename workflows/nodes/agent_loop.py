from collections.abc import Generator, Iterator
from functools import partial
from itertools import chain
from typing import Annotated, Any, Self

from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field, model_validator

from agent_platform.errors import PlatformError
from agent_platform.guards.fence import Fence
from agent_platform.hints import Hint
from agent_platform.llm.calls import ToolCall
from agent_platform.tenancy.hosts import checked_hosts
from tools import agents
from tools.http.allowed_addresses import Reach
from workflows.dsl import paths
from workflows.dsl.fields import Name, Output, PathText, Reads, Templated, Text, Variable, Writes
from workflows.dsl.graph import Block
from workflows.dsl.outlining import AsStep
from workflows.dsl.paths import State
from workflows.interpreter.flows import BlockNode, Child, Flow, Frame
from workflows.interpreter.scope import Scope
from workflows.nodes import prompts
from workflows.nodes.base import (
    Context,
    Done,
    Effect,
    Look,
    SinkKind,
    SourceKind,
    StepNode,
    ToolUse,
    node_type,
)
from workflows.nodes.prompts import MaxTokens, ModelId, Temperature

ReadOnlyTool = Annotated[Name, Hint(names="tools", read_only_tools=True)]
Rounds = list[list[dict[str, Any]]]
"""For each earlier round, the model's message and the tools' answers."""


def _host(text: str) -> str:
    try:
        return checked_hosts([text])[0]
    except PlatformError as error:
        raise ValueError(error.message) from None


@node_type("agent_loop")
class AgentLoopNode(BlockNode):
    """Lets a model call read-only tools until it can answer. Each model call and each tool call is a step.

    The node's `retry` and `timeoutSeconds` apply to each model call.
    """

    look = Look(
        "Agent",
        "Lets a model look things up with read-only tools until it can answer.",
        icon="smart_toy",
        group="ai",
        order=4,
        starter={"goal": "", "tools": [], "outputVar": "answer"},
    )

    goal: Annotated[Text, Hint(widget="text", when={"prompt": None, "inputVar": None})] = ""
    """What to find out."""
    prompt: Annotated[Text, Hint(help="In place of the goal.", widget="text", advanced=True)] = ""
    """Another name for `goal`."""
    input_var: Annotated[
        PathText | None, Reads(), Hint("Goal from a variable", "In place of the goal.", advanced=True)
    ] = None
    """In place of `goal`: the path of a request."""
    tools: Annotated[list[ReadOnlyTool], Hint(help="The read-only tools that the model may call.")] = Field(
        min_length=1
    )
    """The names of the read-only tools that the model may call."""
    hosts: Annotated[
        list[Annotated[str, AfterValidator(_host)]],
        Hint(
            help="The model may make up addresses on these, and so send them what it has read. "
            "Elsewhere it opens only the addresses that it was given.",
            item="Host",
        ),
    ] = []
    """Host names on which the model may build URLs. Elsewhere it opens only whole URLs that it was given."""
    max_steps: Annotated[int, Field(ge=1, le=100), Templated(), Hint("Most rounds", advanced=True)] = 5
    """How often the model is asked. The last round offers no tools."""
    system_prompt: Annotated[Text, Hint(widget="text", advanced=True)] = ""
    """Standing instructions."""
    model_id: ModelId = None
    temperature: Temperature = None
    max_tokens: MaxTokens = None
    output_var: Annotated[Output, Hint("Save the result as")]
    """Receives the answer."""
    trajectory_var: Annotated[
        Variable | None,
        Writes(),
        Hint("Save its tool calls as", "Receives a list of the calls, with their results.", advanced=True),
    ] = None
    """Receives a list with `{round, tool, args, result, error}` for each call."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if sum(map(bool, (self.goal, self.prompt, self.input_var))) != 1:
            raise ValueError(_("Give exactly one of `goal`, `prompt` and `inputVar`."))
        if self.trajectory_var == self.output_var:
            raise ValueError(_("`trajectoryVar` and `outputVar` must be two variables."))
        return self

    def outlined_as(self, node_id: str) -> AsStep:
        sinks = dict.fromkeys(("goal", "prompt", "inputVar", "systemPrompt"), SinkKind.LLM_PROMPT)
        return AsStep(SourceKind.TOOL_RESULT, sinks)

    def tool_uses(self) -> Iterator[ToolUse]:
        for index, name in enumerate(self.tools):
            yield ToolUse(name, tool_at=("tools", index), offered=True)

    def opening(self, state: State, fence: Fence) -> list[dict[str, Any]]:
        """Return the messages with which the conversation begins."""
        goal = self.goal or self.prompt
        if self.input_var:
            goal = "Answer this request: {{" + paths.show(paths.parse(self.input_var)) + "}}"
        return prompts.messages(self.system_prompt, goal, state, fence)

    def flow(self, frame: Frame) -> Flow:
        """Run the rounds. The conversation is rebuilt from the steps, each of which stores what it added."""
        rounds: Rounds = []
        trajectory: list[dict[str, Any]] = []
        max_steps = self.resolve("max_steps", frame.state)
        while True:
            asked = yield [self._model_step(frame, rounds, last=len(rounds) + 1 == max_steps)]
            if "answer" in asked.state:
                break
            message = asked.state["message"]
            answers = yield from self._call_tools(frame, rounds, agents.calls_in(message), trajectory)
            rounds.append([message, *answers])
        writes = {self.output_var: asked.state["answer"]}
        return Done(writes | ({self.trajectory_var: trajectory} if self.trajectory_var else {}))

    def _model_step(self, frame: Frame, rounds: Rounds, *, last: bool) -> Child:
        turn = ModelTurn.model_construct(loop=self, state=frame.state, rounds=list(rounds), last=last)
        child, own = _child(frame, len(rounds), "model", turn), frame.graph.nodes[frame.node_id].spec
        step = child.block.entry
        step.spec = step.spec.model_copy(update={"retry": own.retry, "timeout_seconds": own.timeout_seconds})
        return child

    def _call_tools(
        self, frame: Frame, rounds: Rounds, calls: list[ToolCall], trajectory: list[dict[str, Any]]
    ) -> Generator[list[Child], Child, list[dict[str, Any]]]:
        number = len(rounds)
        turn = partial(ToolTurn.model_construct, loop=self, state=frame.state, rounds=list(rounds))
        children = [
            _child(frame, number, f"tool_{index}", turn(call=call))
            for index, call in enumerate(calls[: agents.MAX_CALLS])
        ]
        yield children
        for _other in children[1:]:
            yield []
        answers = []
        for index, call in enumerate(calls):
            seen = children[index].state if index < len(children) else _writes(agents.one_too_many())
            answers.append(agents.answer_to(call, seen["content"]))
            asked = {"round": number, "tool": call.name, "args": agents.arguments_in(call.arguments_text)}
            trajectory.append({**asked, "result": seen.get("result"), "error": seen.get("error")})
        return answers


def _child(frame: Frame, number: int, node_id: str, step: StepNode) -> Child:
    """Return a child of one step. Its state is its own, so its writes reach only the loop."""
    return Child(f"[{number}]", Block.of(node_id, step), Scope({}, {}), frame.graph)


class ModelTurn(StepNode):
    """The step of one round's call to the model. It writes the answer, or a message with tool calls."""

    type_name = "llm"
    effect = Effect.READ

    loop: AgentLoopNode
    state: Any
    rounds: Rounds
    last: bool

    def input_from(self, state: State, tenant_id: int) -> Any:
        return self.rounds[-1][1:] if self.rounds else self.loop.opening(self.state, Fence())

    def run(self, context: Context) -> Done:
        fence = Fence()
        opening = self.loop.opening(self.state, fence)
        context.input = self.rounds[-1][1:] if self.rounds else opening
        messages = [*opening, *chain.from_iterable(self.rounds)]
        context.warnings += [] if self.rounds else fence.warnings
        ask = partial(prompts.ask, context, self.loop, self.state)
        if self.last:
            return Done({"answer": agents.conclude(ask, messages).text})
        offer = agents.offer(context.run.gateway, self.loop.tools)
        context.warnings += offer.warnings
        reply = agents.take_turn(ask, messages, offer.specs)
        if len(reply.tool_calls) > agents.MAX_CALLS:
            context.warnings += agents.one_too_many().warnings
        return Done({"message": reply.message} if reply.tool_calls else {"answer": reply.text})


class ToolTurn(StepNode):
    """The step of a call that the model asked for. A failure that the model is told of doesn't fail it."""

    type_name = "tool"
    effect = Effect.READ

    loop: AgentLoopNode
    state: Any
    rounds: Rounds
    call: ToolCall

    def tool_uses(self) -> Iterator[ToolUse]:
        args = agents.arguments_in(self.call.arguments_text)
        yield ToolUse(self.call.name, args, output="result", offered=True)

    def input_from(self, state: State, tenant_id: int) -> Any:
        return agents.arguments_in(self.call.arguments_text)

    def run(self, context: Context) -> Done:
        context.tool_id = self.call.name if self.call.name in self.loop.tools else ""
        context.input = agents.arguments_in(self.call.arguments_text)
        shown = [*self.loop.opening(self.state, Fence()), *chain.from_iterable(self.rounds)]
        seen = agents.observe(
            context.run.gateway,
            self.loop.tools,
            self.call,
            Reach(shown, self.loop.hosts),
            idempotency_key=context.idempotency_key,
            deadline=context.deadline,
        )
        return Done(_writes(seen), warnings=tuple(seen.warnings))


def _writes(seen: agents.Observation) -> dict[str, Any]:
    return {**({"error": seen.error} if seen.error else {"result": seen.result}), "content": seen.content}
