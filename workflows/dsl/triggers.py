"""How a workflow starts by itself."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from agent_platform.i18n import gettext as _
from workflows.dsl.conditions import Condition
from workflows.dsl.fields import Code, Model, Name, Output, Variable, Writes

WEBHOOK_PATH = "[A-Za-z0-9_-]{1,64}"
AUTH_TYPES = ("hmac", "token", "github", "stripe", "standard")

_Trimmed = BeforeValidator(lambda value: value.strip() if isinstance(value, str) else value)
_AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Trigger(Model):
    """A trigger's `config`."""

    type_name: ClassVar[str]
    headless: ClassVar[bool] = True

    input_var: Output = "input"
    """Where the payload lands."""

    @property
    def key(self) -> str:
        """What it listens for, in a few characters."""
        return ""

    def supplies(self) -> list[str]:
        return [name for _key, name in self.marked(Writes)]

    def replies(self) -> list[str]:
        """The variables that it reads when the run has ended."""
        return []


class ChatTrigger(Trigger):
    """Starts a run for each message to an agent, as the person who chats. The payload is the message."""

    type_name = "trigger.chat"
    headless = False

    agent_id: Annotated[Code | None, _AnyCase] = None
    """The code of the agent that it answers for."""
    output_var: Variable = "output"
    """The reply is what this holds when the run has ended."""

    @property
    def key(self) -> str:
        return self.agent_id or ""

    def replies(self) -> list[str]:
        return [self.output_var]


class FormEventTrigger(Trigger):
    """Starts a run when a row of a form is created, updated or deleted."""

    type_name = "trigger.form_event"

    form_code: Annotated[str, Field(min_length=1, max_length=64), _Trimmed]
    event_type: Annotated[Literal["create", "update", "delete"], _AnyCase]

    @property
    def key(self) -> str:
        return self.key_of(self.form_code, self.event_type)

    @staticmethod
    def key_of(form_code: str, event_type: str) -> str:
        return f"{form_code.lower()}:{event_type}"


class ScheduleTrigger(Trigger):
    """Starts a run at each time that a cron expression names."""

    type_name = "trigger.schedule"

    cron: Annotated[str, Field(max_length=200), _Trimmed]
    """Five fields, or six with seconds first, or a name such as `@daily`."""
    timezone: Annotated[str, Field(max_length=100), _Trimmed] = "UTC"
    """An IANA name, such as Europe/Berlin."""

    @property
    def key(self) -> str:
        return self.cron


class WebhookTrigger(Trigger):
    """Starts a run for each authenticated POST to /agent/webhook/PATH."""

    type_name = "trigger.webhook"

    path: Annotated[str, Field(pattern=f"^{WEBHOOK_PATH}$"), _Trimmed]
    """Unique on the server. Letter case counts."""
    # Any text is read, so that one rule can report all that is wrong with its authentication.
    auth_type: Annotated[str | None, _AnyCase] = Field(None, json_schema_extra={"enum": [*AUTH_TYPES]})
    """How a delivery proves its sender. Required."""
    secret: str | None = Field(None, repr=False)
    """Saving moves it into the secret store, and leaves `secretName`."""
    secret_name: Name | None = None
    rate_limit: int = Field(300, ge=1)
    """Verified deliveries a minute."""
    respond_var: Variable | None = None
    """The reply waits for the run, and has this variable as its body."""
    headers_var: Annotated[Variable | None, Writes()] = None
    """Receives the headers, with lower-case names and without credentials."""
    filter: list[Condition] = Field(default_factory=list)
    """A delivery that fails any of these starts nothing."""

    @field_validator("secret", mode="before")
    @classmethod
    def _is_text(cls, value: Any) -> str | None:
        return literal_secret(value)

    @model_validator(mode="after")
    def _keeps_body_and_headers_apart(self) -> Self:
        if self.headers_var == self.input_var:
            raise ValueError(_("`headersVar` and `inputVar` must be two different variables."))
        return self

    @property
    def key(self) -> str:
        return self.path

    def replies(self) -> list[str]:
        return [self.respond_var] if self.respond_var else []


def literal_secret(value: Any) -> str | None:
    """None if it is blank. The usual message for a wrong type would quote the value."""
    if value is not None and not isinstance(value, str):
        raise ValueError(_("A secret is text. Put it in double quotes."))
    return (value or "").strip() or None


class TriggerSpec(Model):
    type: str
    config: dict[str, object] = {}


TRIGGERS: dict[str, type[Trigger]] = {
    kind.type_name: kind for kind in (ChatTrigger, FormEventTrigger, ScheduleTrigger, WebhookTrigger)
}
