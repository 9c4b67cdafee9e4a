"""The part of a trigger type that the language needs, and the registry of types.

Trigger types extend `workflows.triggers.base.Trigger`, which adds all that touches the database.
"""

import re
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar, Final

from pydantic import BeforeValidator

from agent_platform.errors import listing
from agent_platform.hints import Hint, Schema, in_words
from agent_platform.i18n import gettext as _
from workflows.dsl import paths
from workflows.dsl.fields import Model, Output, Writes
from workflows.dsl.nodetypes import Look

TRUSTED: Final = "TRUSTED"
"""The `payload_source` of a payload that the server makes itself, with no text from anyone else."""

SECRET_PREFIX = "webhook."
"""The start of the name under which saving stores a trigger's literal `secret`."""

Trimmed = BeforeValidator(lambda value: value.strip() if isinstance(value, str) else value)
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class TriggerSpec(Model):
    type: str
    config: dict[str, object] = {}


class TriggerType(Model):
    """A trigger's `config`. The subclass's fields and docstring are also its schema and reference page."""

    type_name: ClassVar[str]
    payload_source: ClassVar[str]
    """The manifest's `sourceKind` for the payload, such as "TRIGGER_MAIL", or else `TRUSTED`."""
    payload: ClassVar[Schema] = {}
    """The payload's JSON Schema, as far as it is known."""
    headless: ClassVar[bool] = True
    """True if nobody watches its runs, which go as the workflow's publisher."""
    look: ClassVar[Look] = Look()
    mistaken_names: ClassVar[tuple[str, ...]] = ()
    """Types that people write when they mean this one. A finding points each of them here."""

    input_var: Annotated[Output, Hint("Save what arrives as", "Steps read it by this name.")] = "input"
    """Where the payload lands."""

    @classmethod
    def short_name(cls) -> str:
        return cls.type_name.removeprefix("trigger.")

    @property
    def key(self) -> str:
        """The name of what it listens for. Lists show it, and `fire` finds workflows by it."""
        return ""

    def supplies(self) -> list[str]:
        """Return the variables that it sets when a run starts."""
        return [name for _key, name in self.marked(Writes)]

    def replies(self) -> list[str]:
        """Return the variables that it reads when the run has ended."""
        return []

    def billed_agent(self) -> str:
        """Return the code of the agent against whose quota its runs' model calls count, if there is one."""
        return ""

    def form_of_payload(self) -> str:
        """Return the code of the form whose row is the payload's `data`, if there is one."""
        return ""


class BrokenTrigger(TriggerType):
    """Stands for a trigger that cannot be read, and takes the safe reading: untrusted and headless."""

    type_name = "trigger.unknown"
    payload_source = "TRIGGER_UNKNOWN"

    variables: tuple[str, ...] = ()
    """The variables that its config seems to name, any of which it may supply."""

    @classmethod
    def of(cls, raw: Any) -> "BrokenTrigger":
        kind = kind_of(raw) or cls
        config = raw.get("config") if isinstance(raw, dict) else None
        named = {
            key: value
            for key, value in (config.items() if isinstance(config, dict) else ())
            if (key.endswith("Var") if kind is cls else key in kind.keys_marked(Writes))
            and isinstance(value, str)
            and re.fullmatch(paths.NAME, value)
        }
        input_var = named.pop("inputVar", kind.model_fields["input_var"].default)
        return cls.model_construct(input_var=input_var, variables=tuple(named.values()))

    def supplies(self) -> list[str]:
        return list(dict.fromkeys([self.input_var, *self.variables]))


TRIGGERS: dict[str, type[TriggerType]] = {}


def type_name_of(raw: Any) -> str:
    """Return the full name of the type that a definition's `trigger` gives, registered or not."""
    match raw:
        case {"type": str(name)}:
            return "trigger." + name.removeprefix("trigger.")
    return BrokenTrigger.type_name


def kind_of(raw: Any) -> type[TriggerType] | None:
    """Return the registered type that a definition's `trigger` names, whatever the state of its config."""
    return TRIGGERS.get(type_name_of(raw))


def literal_secret(value: Any) -> str | None:
    """Return a config's `secret` trimmed, or None if it is blank. The error never quotes the value."""
    if value is not None and not isinstance(value, str):
        raise ValueError(_("A secret is text. Put it in double quotes."))
    return (value or "").strip() or None


def without_secret(raw: Any) -> Any:
    """Return a definition's `trigger` without its literal secret, or the name that saving gave to that."""
    match raw:
        case {"config": {**config}}:
            if config.pop("secret", None) or str(config.get("secretName")).startswith(SECRET_PREFIX):
                config.pop("secretName", None)
            return {**raw, "config": config}
    return raw


def advice_on_type(unknown: str) -> str:
    """Return a sentence that says which trigger was probably meant by an unknown type."""
    word = in_words(unknown[:100]).lower().replace("-", " ").removeprefix("trigger ").removesuffix(" trigger")
    if word in ("manual", "none", "by hand"):
        return _("A workflow that is started by hand has no trigger. Remove it.")
    meanings = {
        spelling: kind.short_name()
        for kind in TRIGGERS.values()
        for spelling in (kind.short_name(), *kind.mistaken_names)
    }
    for part in word, *word.split():
        if near := get_close_matches(part, meanings, n=1, cutoff=0.75):
            return _("Did you mean %(names)s?") % {"names": meanings[near[0]]}
    return _("Choose from: %(names)s.") % {
        "names": listing(sorted(kind.short_name() for kind in TRIGGERS.values()))
    }
