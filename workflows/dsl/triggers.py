"""How a workflow starts by itself."""

import re
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from agent_platform.errors import listing
from agent_platform.hints import Hint, Schema, in_words
from agent_platform.i18n import gettext as _
from workflows.dsl.conditions import Condition
from workflows.dsl.fields import Code, Model, Name, Output, Variable, Writes
from workflows.dsl.nodetypes import Look

WEBHOOK_PATH = "[A-Za-z0-9_-]{1,64}"
_AUTH_WORDS = {
    "hmac": "HMAC signature",
    "token": "Token",
    "github": "GitHub",
    "stripe": "Stripe",
    "standard": "Standard Webhooks",
}
AUTH_TYPES = tuple(_AUTH_WORDS)
_USUAL_SCHEDULES = {
    "*/15 * * * *": "Every 15 minutes",
    "0 * * * *": "Every hour",
    "0 9 * * *": "Every day at 9:00",
    "0 9 * * 1-5": "Weekdays at 9:00",
    "0 9 * * 1": "Mondays at 9:00",
    "0 9 1 * *": "The first of the month at 9:00",
}

_TEXT = {"type": "string"}
_Trimmed = BeforeValidator(lambda value: value.strip() if isinstance(value, str) else value)
_AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Trigger(Model):
    """A trigger's `config`."""

    type_name: ClassVar[str]
    look: ClassVar[Look]
    mistaken_names: ClassVar[tuple[str, ...]] = ()
    """Types that people write when they mean this one. A finding points each of them here."""
    headless: ClassVar[bool] = True
    payload: ClassVar[Schema] = {}
    """What is known of its payload, for the designer's list of variables."""

    input_var: Annotated[Output, Hint("Save what arrives as", "Steps read it by this name.")] = "input"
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
    look = Look("Chat message", "Starts a run for each message to an agent.")
    mistaken_names = ("message", "agent", "assistant", "conversation")
    headless = False
    payload: ClassVar = _TEXT

    agent_id: Annotated[
        Code | None, _AnyCase, Hint("Agent", "The agent that it answers for.", names="agents")
    ] = None
    """The code of the agent that it answers for."""
    output_var: Annotated[Variable, Hint("Reply with")] = "output"
    """The reply is what this holds when the run has ended."""

    @property
    def key(self) -> str:
        return self.agent_id or ""

    def replies(self) -> list[str]:
        return [self.output_var]


class FormEventTrigger(Trigger):
    """Starts a run when a row of a form is created, updated or deleted."""

    type_name = "trigger.form_event"
    look = Look("Form event")
    mistaken_names = ("form", "row", "record", "event", "submit", "table")
    payload: ClassVar = {
        "properties": {
            "formCode": _TEXT,
            "eventType": _TEXT,
            "dataId": {"type": "integer"},
            "data": {"x-fields-from": "formCode"},
        }
    }

    form_code: Annotated[
        str,
        Field(min_length=1, max_length=64),
        _Trimmed,
        Hint("Form", "The form whose rows are watched.", names="forms"),
    ]
    event_type: Annotated[
        Literal["create", "update", "delete"],
        _AnyCase,
        Hint(
            "When a row is",
            "The change that starts a run.",
            labels={"create": "Added", "update": "Changed", "delete": "Deleted"},
        ),
    ]

    @property
    def key(self) -> str:
        return self.key_of(self.form_code, self.event_type)

    @staticmethod
    def key_of(form_code: str, event_type: str) -> str:
        return f"{form_code.lower()}:{event_type}"


class ScheduleTrigger(Trigger):
    """Starts a run at each time that a cron expression names."""

    type_name = "trigger.schedule"
    look = Look("Schedule", "Starts a run at set times.")
    mistaken_names = ("cron", "crontab", "timer", "time", "interval", "periodic", "daily", "hourly", "weekly")
    payload: ClassVar = {"properties": dict.fromkeys(("triggerType", "scheduledFireTime", "cron"), _TEXT)}

    cron: Annotated[
        str,
        Field(max_length=200),
        _Trimmed,
        Hint(
            "Cron expression",
            "Minute, hour, day, month and weekday: 0 9 * * 1-5 is 9:00 on weekdays.",
            widget="cron",
            labels=_USUAL_SCHEDULES,
        ),
    ]
    """Five fields, or six with seconds first, or a name such as `@daily`."""
    timezone: Annotated[str, Field(max_length=100), _Trimmed, Hint("Time zone", widget="timezone")] = "UTC"
    """An IANA name, such as Europe/Berlin."""

    @property
    def key(self) -> str:
        return self.cron


class WebhookTrigger(Trigger):
    """Starts a run for each authenticated POST to /agent/webhook/PATH."""

    type_name = "trigger.webhook"
    look = Look("Webhook", "Starts a run when another system calls its address.")
    mistaken_names = ("http", "https", "hook", "api", "request", "post", "url", "callback")

    path: Annotated[
        str,
        Field(pattern=f"^{WEBHOOK_PATH}$"),
        _Trimmed,
        Hint(help="The end of its address, after /agent/webhook/. Unique on the server."),
    ]
    """Unique on the server. Letter case counts."""
    # Any text is read, so that one rule can report all that is wrong with its authentication.
    auth_type: Annotated[str | None, _AnyCase, Hint("Authentication", labels=_AUTH_WORDS)] = Field(
        None, json_schema_extra={"enum": [*AUTH_TYPES]}
    )
    """How a delivery proves its sender. Required."""
    secret: Annotated[
        str | None, Hint(help="Saving moves it into the secret store, and keeps only its name here.")
    ] = Field(None, repr=False)
    """Saving moves it into the secret store, and leaves `secretName`."""
    secret_name: Annotated[
        Name | None, Hint("Stored secret", "In place of a new secret.", names="secrets")
    ] = None
    rate_limit: Annotated[int, Hint(advanced=True)] = Field(300, ge=1)
    """Verified deliveries a minute."""
    respond_var: Annotated[Variable | None, Hint("Reply with", advanced=True)] = None
    """The reply waits for the run, and has this variable as its body."""
    headers_var: Annotated[Variable | None, Writes(), Hint("Save the headers as", advanced=True)] = None
    """Receives the headers, with lower-case names and without credentials."""
    filter: Annotated[list[Condition], Hint("Only when", advanced=True)] = Field(default_factory=list)
    """A delivery that fails any of these starts nothing."""

    @field_validator("path", mode="before")
    @classmethod
    def _fits_an_address(cls, value: Any) -> Any:
        if isinstance(value, str) and not re.fullmatch(WEBHOOK_PATH, value.strip()):
            raise ValueError(_("Use 1 to 64 letters (a to z), digits, _ or -, without slashes or spaces."))
        return value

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


def advice_on_type(unknown: str) -> str:
    """Return a sentence that says which trigger was probably meant by an unknown type."""
    word = in_words(unknown[:100]).lower().replace("-", " ").removeprefix("trigger ").removesuffix(" trigger")
    if word in ("manual", "none", "by hand"):
        return _("A workflow that is started by hand has no trigger. Remove it.")
    meanings = {
        spelling: name
        for name, kind in TRIGGERS.items()
        for spelling in (name.removeprefix("trigger."), *kind.mistaken_names)
    }
    for part in word, *word.split():
        if near := get_close_matches(part, meanings, n=1, cutoff=0.75):
            return _("Did you mean %(names)s?") % {"names": meanings[near[0]].removeprefix("trigger.")}
    return _("Choose from: %(names)s.") % {
        "names": listing(name.removeprefix("trigger.") for name in TRIGGERS)
    }
