from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from django.utils.translation import gettext as _
from pydantic import model_validator

from agent_platform.errors import PlatformError
from agent_platform.hints import Hint
from workflows.dsl import templates
from workflows.dsl.fields import Model, Templated, Text, Variable, Writes
from workflows.dsl.outlining import AsWait
from workflows.interpreter.entries import WaitKind
from workflows.nodes.base import Context, Done, Effect, Look, SourceKind, StepNode, Suspend, node_type
from workflows.nodes.durations import Duration


class ExternalWakeup(Model):
    owner: str = ""
    """Who sends the event."""
    endpoint: str = ""
    """From where."""
    note: Annotated[str, Hint(help="Anything else that a reviewer should know.")] = ""


@node_type("wait")
class WaitNode(StepNode):
    """Waits for a time, or for an event, and holds no thread meanwhile.

    It also writes `<id>_waited`, which is false after a timeout, and `<id>_resumed_at`.
    """

    look = Look(
        "Wait",
        "Pauses for a time, or until an event arrives.",
        icon="schedule",
        group="logic",
        order=4,
        starter={"waitType": "duration", "duration": "PT5M"},
    )
    also_writes = ("{id}_waited", "{id}_resumed_at")
    effect = Effect.NONE
    instant = True

    wait_type: Annotated[
        Literal["duration", "event"],
        Hint("Wait for", labels={"duration": "A length of time", "event": "An event"}),
    ]
    """What it waits for."""
    duration: Annotated[Duration | None, Templated(), Hint(when={"waitType": "duration"})] = None
    """How long."""
    event_key: Annotated[
        Text, Hint("Event", "The key that the event is sent with.", when={"waitType": "event"})
    ] = ""
    """The key of the event."""
    timeout: Annotated[Duration | None, Templated(), Hint("Give up after", when={"waitType": "event"})] = None
    """How long to wait for the event."""
    external_wakeup: Annotated[
        ExternalWakeup | None, Hint("Who sends the event", when={"waitType": "event"})
    ] = None
    """Says who will send the event, where there is no timeout."""
    output_var: Annotated[
        Variable | None, Writes(), Hint("Save the event as", when={"waitType": "event"})
    ] = None
    """Receives the event's payload, or null."""

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if self.wait_type == "duration" and (
            self.duration is None or self.event_key or self.timeout is not None
        ):
            raise ValueError(_("A wait for a duration has `duration`, and no `eventKey` or `timeout`."))
        if self.wait_type == "event" and (not self.event_key or self.duration is not None):
            raise ValueError(_("A wait for an event has `eventKey`, and `timeout` in place of `duration`."))
        return self

    def outlined_as(self, node_id: str) -> AsWait:
        shown = {
            "waitType": self.wait_type,
            "duration": self.duration,
            "eventKey": self.event_key or None,
            "timeout": self.timeout,
            "externalWakeup": self.external_wakeup and self.external_wakeup.model_dump(),
        }
        for_event = self.wait_type == "event"
        return AsWait(SourceKind.EVENT, shown=shown, for_event=for_event, payload_var=self.output_var)

    def run(self, context: Context) -> Suspend:
        if self.wait_type == "event":
            key = templates.text(self.event_key, context.state)
            context.input = {"eventKey": key}
            seconds = self.resolve("timeout", context.state)
            return Suspend(WaitKind.EVENT, message=key, seconds=seconds, event_key=key)
        if (seconds := self.resolve("duration", context.state)) is None:
            raise PlatformError("WORKFLOW_TEMPLATE_INVALID", _("duration is null once it is filled in."))
        context.input = {"duration": seconds}
        return Suspend(WaitKind.TIMER, seconds=seconds)

    @classmethod
    def counts_as_timeout(cls, node_id: str, writes: Mapping[str, Any]) -> bool:
        # A timer ends by timing out, and has then waited as it should.
        return not writes.get(f"{node_id}_waited", True)

    def resume(self, context: Context, answer: dict[str, Any]) -> Done:
        writes = {
            f"{context.node_id}_waited": self.wait_type == "duration" or not answer.get("timeout"),
            f"{context.node_id}_resumed_at": answer["at"],
        }
        if self.output_var:
            writes[self.output_var] = answer.get("payload")
        return Done(writes)


class Pause(StepNode):
    """The step that waits out an iteration's `interval`."""

    type_name = "wait"
    effect = Effect.NONE
    instant = True

    seconds: float

    def run(self, context: Context) -> Suspend:
        return Suspend(WaitKind.TIMER, seconds=self.seconds)
