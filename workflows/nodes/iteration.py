from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Annotated, Any, Literal, Self

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import Field, model_validator

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.hints import Hint
from workflows.dsl import paths, templates
from workflows.dsl.conditions import Condition, all_hold
from workflows.dsl.fields import PathText, Reads, Templated, Value, Variable, Writes
from workflows.dsl.graph import Block
from workflows.dsl.nodetypes import Look, node_type
from workflows.dsl.outlining import AsLoop
from workflows.dsl.paths import Path
from workflows.interpreter.flows import BlockNode, Child, Done, Flow, Frame, too_many_steps
from workflows.nodes.durations import Duration
from workflows.nodes.wait import Pause

Items = Iterator[tuple[int, Child]]


@dataclass(slots=True)
class _Results:
    values: dict[int, Any] = field(default_factory=dict)
    errors: dict[int, dict[str, Any]] = field(default_factory=dict)
    ended: str = "exhausted"
    size: int = 0


@node_type("iteration")
class IterationNode(BlockNode):
    """Runs its body for each item of a list, or a number of times.

    It also writes `<id>_errors`, a list of `{index, code, message}`, and `<id>_ended`: until or exhausted.
    """

    look = Look(
        "Loop",
        "Repeats its steps for each item of a list, or a number of times.",
        icon="repeat",
        group="logic",
        order=2,
        starter={"body": []},
    )
    also_writes = ("{id}_errors", "{id}_ended")

    items_var: Annotated[
        PathText | None, Reads(), Hint("List", "The list to go through.", when={"times": None})
    ] = None
    """The path of the list."""
    item_var: Annotated[Variable, Hint("Call each item", when={"times": None})] = "item"
    """Holds the item, within the body."""
    times: Annotated[
        int | None,
        Field(ge=0),
        Templated(),
        Hint("Or a number of times", "In place of a list.", when={"itemsVar": None}),
    ] = None
    """In place of `itemsVar`: how often."""
    index_var: Annotated[Variable | None, Hint("Call its position", advanced=True)] = None
    """Holds the item's position, from 0, within the body."""
    body: Annotated[list[str], Hint("Steps", widget="members")] = Field(min_length=1)
    """Node ids."""
    concurrency: Annotated[int, Field(ge=1), Templated(), Hint("Items at once", advanced=True)] = 1
    """How many items run at once. With 1, each sees the writes of those before it."""
    until: Annotated[
        list[Condition] | None,
        Hint("Stop when", "Tested after each item. Needs one item at a time.", advanced=True, scope="after"),
    ] = Field(None, min_length=1)
    """Tested after each item; when all hold, no more follow. Needs `concurrency` 1."""
    interval: Annotated[
        Duration | None, Templated(), Hint("Pause between items", "Needs one item at a time.", advanced=True)
    ] = None
    """A pause between items. Needs `concurrency` 1."""
    collect: Annotated[
        Value, Hint(help="The value to keep from each item.", widget="template", scope="after")
    ] = None
    """A template, filled in at each item's end."""
    on_item_error: Annotated[
        Literal["fail", "continue"],
        Hint(
            "If an item fails",
            labels={"fail": "Fail the loop", "continue": "Go on with the others"},
            advanced=True,
        ),
    ] = "fail"
    """Whether a failed item fails the whole."""
    output_var: Annotated[Variable | None, Writes(), Hint("Save the collected values as")] = None
    """Receives the collected values in item order, with null for a failed or stopped item."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if (self.items_var is None) == (self.times is None):
            raise ValueError(_("Give either `itemsVar` or `times`."))
        if self.concurrency != 1 and (self.until or self.interval):
            raise ValueError(_("`until` and `interval` need `concurrency` 1."))
        if self.collect is not None and self.output_var is None:
            raise ValueError(_("`collect` needs a name in `outputVar`."))
        return self

    def blocks(self) -> Iterator[tuple[Path, list[str]]]:
        yield ("body",), self.body

    def outlined_as(self, node_id: str) -> AsLoop:
        tolerates_failure = self.on_item_error == "continue"
        return AsLoop(
            items_key="itemsVar" if self.items_var else "times",
            items=paths.parse(self.items_var) if self.items_var else None,
            times=self.times,
            item_var=self.item_var if self.items_var else None,
            index_var=self.index_var,
            concurrency=self.concurrency,
            until=self.until or (),
            tolerates_failure=tolerates_failure,
            collect=self.collect,
            collect_var=self.output_var,
            status_vars=[f"{node_id}_ended", *([] if tolerates_failure else [f"{node_id}_errors"])],
        )

    def flow(self, frame: Frame) -> Flow:
        values = self._values(frame)
        items = ((index, self._item(frame, index, value)) for index, value in enumerate(values))
        results = _Results()
        concurrency = self.resolve("concurrency", frame.state)
        if concurrency == 1:
            yield from self._in_turn(frame, items, len(values), results)
        elif min(concurrency, len(values)) > settings.AGENT_MAX_STEPS:
            raise too_many_steps(settings.AGENT_MAX_STEPS)
        else:
            yield from self._side_by_side(items, min(concurrency, len(values)), results)
        writes: dict[str, Any] = {
            f"{frame.node_id}_errors": [{"index": i, **results.errors[i]} for i in sorted(results.errors)],
            f"{frame.node_id}_ended": results.ended,
        }
        if self.output_var:
            writes[self.output_var] = [results.values[index] for index in range(len(results.values))]
        return Done(writes)

    def _values(self, frame: Frame) -> Sequence[Any]:
        if self.items_var is None:
            count = self.resolve("times", frame.state)
            values: Sequence[Any] = range(count or 0)
        else:
            values = paths.read(frame.state, paths.parse(self.items_var))
            count = len(values) if isinstance(values, list) else None
        if count is None:
            raise PlatformError(
                "WORKFLOW_ITERATION_INVALID",
                _("%(path)s must be a list, and it is %(value)s.")
                % {"path": self.items_var, "value": paths.describe(values)}
                if self.items_var
                else _("times must be a number, and it is null."),
            )
        if count > (limit := frame.graph.settings.max_iterations):
            raise PlatformError(
                "LIMIT_EXCEEDED",
                _("There are %(count)d items, and maxIterations is %(limit)d. Raise it in the settings.")
                % {"count": count, "limit": limit},
            )
        return values

    def _item(self, frame: Frame, index: int, value: Any) -> Child:
        locals_ = {self.item_var: value} if self.items_var else {}
        if self.index_var:
            locals_[self.index_var] = index
        return frame.child(f"[{index}]", frame.blocks[0], locals_, tolerated=self.on_item_error == "continue")

    def _in_turn(
        self, frame: Frame, items: Items, count: int, results: _Results
    ) -> Generator[list[Child], Child, None]:
        for index, item in items:
            yield [item]
            self._note(index, item, results)
            holds = frame.verdicts[index] if index < len(frame.verdicts) else self._until_holds(item)
            frame.join()
            if holds:
                results.ended = "until"
                return
            if index + 1 < count and (seconds := self.resolve("interval", frame.state)):
                yield [frame.child(f"[{index}]#", Block.of("interval", Pause(seconds=seconds)), {})]

    def _side_by_side(
        self, items: Items, concurrency: int, results: _Results
    ) -> Generator[list[Child], Child, None]:
        running: dict[Child, int] = {}
        while (new := {item: i for i, item in islice(items, concurrency - len(running))}) or running:
            running |= new
            ended = yield list(new)
            self._note(running.pop(ended), ended, results)

    def _note(self, index: int, item: Child, results: _Results) -> None:
        results.values[index] = None
        if item.error:
            results.errors[index] = dict(item.error)
        elif not item.stopped:
            try:
                results.values[index] = templates.resolve(self.collect, item.state)
            except PlatformError as error:
                message = _("collect, for item %(index)d: %(cause)s") % {
                    "index": index,
                    "cause": error.message,
                }
                if not item.tolerated:
                    raise PlatformError(error.code, message) from None
                results.errors[index] = {"code": error.code, "message": message}
        if (value := results.values[index]) is not None:
            # The output is checked too, but by then it would all be in memory.
            results.size += len(jsontext.as_text(value))
            jsontext.check_size(results.size, _("The step's output"), settings.AGENT_MAX_VALUE_BYTES)

    def _until_holds(self, item: Child) -> bool:
        try:
            return self.until is not None and all_hold(self.until, item.state)
        except PlatformError:
            # An item that ended early may not have written what `until` tests.
            if item.error or item.stopped:
                return False
            raise
