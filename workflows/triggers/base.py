"""The base class of trigger types, and the decorator that registers one."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, ClassVar, Self, TypeVar

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.db.prepared import first, prepared
from agent_platform.errors import PlatformError
from agent_platform.hashing import key_hash
from agent_platform.hints import Schema
from agent_platform.tenancy.identity import Identity
from workflows.dsl.findings import Finding
from workflows.dsl.nodetypes import Look
from workflows.dsl.triggers import TRIGGERS, TRUSTED, TriggerType
from workflows.models import Definition

__all__ = ["TRUSTED", "Look", "Trigger", "trigger_type"]

LARGE_FIELDS = ("dsl", "description")
"""The columns of a definition that finding its trigger leaves unread."""
# The widths of `Definition.trigger_type` and `Definition.trigger_key`.
MAX_TYPE_LENGTH, MAX_KEY_LENGTH = 32, 200

_BLANKS: dict[str, Callable[[], Any]] = {"string": str, "array": list, "boolean": bool}


class Trigger(TriggerType):
    """A way for runs to start by themselves. Every method has a default."""

    exclusive: ClassVar[bool] = False
    """True if only one of a tenant's workflows may listen for a key."""
    polls: ClassVar[bool] = False
    """True if its runs start in a poll that follows `on_due`, as those of a `PolledTrigger` do."""
    renamed_in_copies: ClassVar[str] = ""
    """The config key that holds `key`, if a copy of the workflow should get one that has no `holder`."""
    key_shapes_payload: ClassVar[bool] = False
    """True if a payload for one key is no example for another."""
    planner_notes: ClassVar[str] = ""
    """The planner's guide to the payload and the config. Without it, the planner is shown `payload`."""

    # Arming

    @classmethod
    def listeners(cls, tenant_id: int, key: str) -> list[Definition]:
        """Return the tenant's armed versions whose trigger has this type and exactly this key."""
        key = stored_key(key)
        # MySQL ignores letter case and trailing spaces.
        return [each for each in _armed(tenant_id, cls.type_name, key) if each.trigger_key == key]

    @classmethod
    def holder(cls, tenant_id: int, key: str) -> Definition | None:
        """Return the armed version that has taken this key, if any has."""
        return first(cls.listeners(tenant_id, key))

    def explain_conflict(self, definition: Definition, holder: Definition) -> PlatformError:
        """Return the error that refuses to arm `definition`, because `holder` has its exclusive key."""
        message = _(
            "This would make %(name)s effective, but %(holder)s listens for %(key)s already. "
            "Nothing was changed. Disable one of the two first."
        )
        names = {"name": definition, "holder": holder, "key": self.key}
        return PlatformError("WORKFLOW_TRIGGER_KEY_TAKEN", message % names, status=409)

    def on_armed(self, definition: Definition) -> None:
        """Act in the transaction that makes this version effective. A PlatformError refuses the change."""

    def on_disarmed(self, definition: Definition) -> None:
        """Act in the transaction in which this version stops being effective."""

    # Due times

    def next_due(self, after: datetime) -> datetime | None:
        """Return the first time later than `after` at which to call `on_due`, or None for never."""
        return None

    def has_timetable_of(self, other: Self) -> bool:
        """Return whether a version with this trigger takes over the due time of one with `other`."""
        return self == other

    def on_due(self, definition: Definition, due: datetime) -> None:
        """Act once for a due time, in the transaction that moves it on, and so without the network."""

    # Starting

    def accepts(self, payload: Any) -> bool:
        """Return whether `fire` should start this workflow for a payload that has its key."""
        return True

    def authorize(self, publisher: Identity) -> None:
        """Raise a PlatformError if the publisher may not receive the payloads. Called for each start."""

    def diagnose(self, definition: Definition) -> None:
        """Raise a PlatformError that says why this armed version cannot receive anything, if it cannot."""

    # Screens

    def example_payload(self, identity: Identity) -> Any:
        """Return a payload for this member to fill in, for a trial or a run by hand."""
        return _blank(self.payload)

    def admin_details(self, definition: Definition) -> dict[str, str]:
        """Return what the admin's page shows of an armed version's trigger, by label."""
        return {}

    # The planner

    @classmethod
    def complete_planned(cls, config: dict[str, Any], before: Self | None, zone: str) -> dict[str, Any]:
        """Return a config that a model wrote, which may be invalid, with what is not the model's to decide.

        `before` is the trigger of this type in the draft that is being revised. `zone` is the member's.
        """
        return config

    def reminders(self, tenant_id: int) -> Iterable[Finding]:
        """Yield a warning for each thing that a person has yet to set up for a planned draft."""
        return ()


T = TypeVar("T", bound=type[Trigger])


def trigger_type(name: str) -> Callable[[T], T]:
    """Register a subclass of `Trigger` under a name such as "trigger.mail"."""

    def register(cls: T) -> T:
        if problem := _problem_with(name, cls):
            raise TypeError(f"The trigger type {name} {problem}.")
        cls.type_name = name
        TRIGGERS[name] = cls
        return cls

    return register


def _problem_with(name: str, cls: type[Trigger]) -> str | None:
    if not issubclass(cls, Trigger):
        return f"must extend {__name__}.Trigger"
    if not re.fullmatch(r"trigger(\.[a-z][a-z0-9_]*)+", name) or len(name) > MAX_TYPE_LENGTH:
        return f"needs a lower-case name that begins with 'trigger.', of at most {MAX_TYPE_LENGTH} characters"
    if name in TRIGGERS:
        return f"is already registered by {TRIGGERS[name].__module__}"
    if not cls.__doc__:
        return "needs a docstring: users read it"
    if cls.__abstractmethods__:
        return f"must define {', '.join(sorted(cls.__abstractmethods__))}"
    # Not inherited, so that no type is trusted because its base class is.
    source = vars(cls).get("payload_source")
    if not (isinstance(source, str) and re.fullmatch("[A-Z][A-Z0-9_]*", source)):
        return "must set payload_source: a name such as 'TRIGGER_MAIL' for data from outside, or else TRUSTED"
    if "secret" in cls.model_fields and "secret_name" not in cls.model_fields:
        return "needs the field secret_name, which saving puts in place of its secret"
    return None


def registered() -> list[type[Trigger]]:
    """Return the trigger types by name, since the order of registration depends on imports."""
    return [kind for _name, kind in sorted(TRIGGERS.items()) if issubclass(kind, Trigger)]


def stored_key(key: str) -> str:
    """Return a key as `Definition.trigger_key` holds it. One that is too long ends in its digest."""
    key = surrogates.escape(key)
    return key if len(key) <= MAX_KEY_LENGTH else f"{key[: MAX_KEY_LENGTH - 65]}…{key_hash(key)}"


@prepared
def _armed(tenant_id: int, type_name: str, key: str) -> QuerySet[Definition]:
    armed = Definition.rows.of(tenant_id).filter(trigger_armed=True, trigger_type=type_name)
    return armed.filter(trigger_key=key).defer(*LARGE_FIELDS)


def _blank(schema: Schema) -> Any:
    """Return an empty value of a schema's shape. No number is made up."""
    if (kind := str(schema.get("type", "object"))) == "object":
        return {key: _blank(each) for key, each in schema.get("properties", {}).items()}
    return _BLANKS[kind]() if kind in _BLANKS else None
