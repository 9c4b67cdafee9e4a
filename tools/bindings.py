"""Bindings: the tenant's settings that decide what a write does, beside its arguments.

An interface's URL is one, and so is the column behind a form's field. A run notes their digests when it
starts, each gate notes them when it opens, and a write is made only if it finds them unchanged.
`workflows/engine/reapproval.py` describes the mechanism.
"""

import hashlib
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.resources import KINDS, PINNED_KINDS

ABSENT = ""
"""The digest of something that doesn't exist, so that creating it counts as a change too."""


class Binding(NamedTuple):
    """The name and present digest of a setting that decides a write."""

    name: str
    """Such as `interface:crm`. A part of another binding is named after it, as in `form:orders/price`."""
    digest: str = ABSENT
    repeatable: bool = False
    """Whether the setting says that a repeat of the write is safe."""

    @classmethod
    def of(cls, name: str, facts: Any, *, repeatable: bool = False) -> "Binding":
        """Make a binding from `facts`, a JSON value of all that decides the write."""
        return cls(name, hashlib.sha256(jsontext.dumps(facts).encode()).hexdigest(), repeatable)


def tool_binding(name: str, facts: Any = None) -> Binding:
    """Return the binding of a tool's own definition. Without `facts`, the tenant defines no such tool."""
    return Binding(f"tool:{name}") if facts is None else Binding.of(f"tool:{name}", facts)


CertainCalls = Mapping[str, Sequence[dict[str, Any]]]
"""The raw arguments of the calls that every run of a workflow makes, by the tool's name."""


class Approved(NamedTuple):
    """The bindings as one gate's approvers saw them."""

    digests: Mapping[str, str]
    gate: str
    knew_of_change: bool
    """Whether they were asked again about a change, in which case these digests replace the pinned ones."""


class BindingChanged(PlatformError):
    def __init__(self, binding: Binding, consequence: str) -> None:
        self.change = _change_in_words(binding)
        super().__init__("PLAN_CHANGED", f"{self.change} {consequence}", status=409)


def whole_of(name: str) -> str:
    """Return the name of the binding that this one is a part of, or else its own."""
    return name.partition("/")[0]


class RunDigests(ChainMap[str, str]):
    """A run's digests: those that its own steps have changed, over those that it began with.

    Each write looks up several, and ChainMap's methods for any number of maps are slow.
    """

    def __contains__(self, name: object) -> bool:
        changed, at_start = self.maps
        return name in at_start or name in changed

    def __getitem__(self, name: str) -> str:
        changed, at_start = self.maps
        return changed[name] if name in changed else at_start[name]


def expected(digests: Mapping[str, str], name: str) -> str | None:
    """Return the digest that was noted for this name, or None if nothing was.

    Whoever notes a binding notes all its parts, so a part that is missing did not exist.
    """
    if name in digests:
        return digests[name]
    return ABSENT if whole_of(name) in digests else None


def verify(binding: Binding, pinned: Mapping[str, str], approvals: Sequence[Approved]) -> None:
    """Raise BindingChanged unless the binding is as each gate showed it and as the run began with it."""
    superseded = False
    for approval in approvals:
        if (digest := expected(approval.digests, binding.name)) is None:
            continue
        if digest != binding.digest:
            message = _(
                "%(gate)s had asked before that, so this write was not made. If the run is retried, "
                "the gate asks again."
            )
            raise BindingChanged(binding, message % {"gate": approval.gate})
        superseded |= approval.knew_of_change
    if not superseded and expected(pinned, binding.name) not in (None, binding.digest):
        message = _("That was after this run began. Check it, and retry with the new planHash.")
        raise BindingChanged(binding, message)


def _change_in_words(binding: Binding) -> str:
    """Return a sentence for the approver, whose card may look just as it did before the change."""
    kind, _colon, rest = binding.name.partition(":")
    name, _slash, part = rest.partition("." if kind == "column" else "/")
    match kind:
        case "form" if binding.digest and part:
            sentence = _("The field %(part)s of the form %(name)s is now stored in the column %(now)s.")
        case "form" if binding.digest:
            sentence = _("The form %(name)s is now published over the table %(now)s.")
        case "form" | "draft":
            sentence = _("The form %(name)s has been edited.")
        case "forms" if part:
            sentence = _("The form %(part)s has been published over the table %(name)s.")
        case "table" | "column" if part:
            sentence = _("The column %(part)s of the table %(name)s has been changed.")
        case "interface":
            sentence = _("The interface %(name)s has been edited.")
        case "tool" if not binding.digest:
            sentence = _("The tool %(name)s has been removed or replaced.")
        case "tool":
            sentence = _("The tool %(name)s has been edited.")
        case "process-form":
            sentence = _("The approval process %(name)s has been put on a form, or taken off one.")
        case "member" | "role":
            sentence, name = _("The name %(name)s now stands for someone else."), rest
        case _ if pinned := [KINDS[each] for each in PINNED_KINDS if KINDS[each].singular == kind]:
            return _("The %(kind)s %(name)s has been edited.") % {"kind": pinned[0].label, "name": name}
        case _:
            sentence, name = _("%(name)s has been edited."), binding.name
    return sentence % {"name": name, "part": part, "now": binding.digest}
