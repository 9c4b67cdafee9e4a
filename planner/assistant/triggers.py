"""The chat trigger. `chat_operations` starts its runs, and `rules` checks its config."""

from typing import Annotated, ClassVar

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.hints import Hint
from workflows.dsl.fields import Code, Variable
from workflows.dsl.triggers import AnyCase
from workflows.models import Definition
from workflows.triggers.base import Look, Trigger, trigger_type


@trigger_type("trigger.chat")
class ChatTrigger(Trigger):
    """Starts a run for each message to an agent, as the person who chats. The payload is the message."""

    look = Look("Chat message", "Starts a run for each message to an agent.")
    payload_source = "TRIGGER_CHAT"
    mistaken_names = ("message", "agent", "assistant", "conversation")
    headless = False
    exclusive = True
    payload: ClassVar = {"type": "string"}
    planner_notes = (
        "the message's text, without earlier messages. `agentId` is the code of a listed agent that the "
        "request names; every message to that agent then starts a run, in place of its own answer. Every "
        "path must write the reply to the trigger's `outputVar`."
    )

    agent_id: Annotated[
        Code | None,
        AnyCase,
        Hint("Agent", "The agent that it answers for.", names="agents", action="inspect", checked_by="V28"),
    ] = None
    """The code of the agent that it answers for."""
    output_var: Annotated[Variable, Hint("Reply with")] = "output"
    """The reply is what this holds when the run has ended."""

    @property
    def key(self) -> str:
        return self.agent_id or ""

    def replies(self) -> list[str]:
        return [self.output_var]

    def billed_agent(self) -> str:
        # A chat workflow answers for an agent, whose quota it must not be a way around.
        return self.key

    def explain_conflict(self, definition: Definition, holder: Definition) -> PlatformError:
        message = _(
            "This would make %(name)s effective, but %(holder)s answers for the agent %(agent)s. "
            "Nothing was changed. Disable one of the two first."
        )
        names = {"name": definition, "holder": holder, "agent": self.agent_id}
        return PlatformError("WORKFLOW_AGENT_TAKEN", message % names, status=409)
