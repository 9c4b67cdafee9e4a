"""Keeps a write to what its gate showed, and asks that gate again where it no longer can be."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.guards import jsontext
from tools.changes import is_known
from workflows.engine import previews
from workflows.interpreter.entries import Overwrites, WaitKind
from workflows.interpreter.showings import STALE, Shown
from workflows.manifests import Frozen
from workflows.nodes.base import Context, Done, Effect, StepNode, Suspend
from workflows.nodes.confirm import ConfirmNode


def shown_by(frozen: Frozen) -> Overwrites:
    shown: Overwrites = {}
    for path, change in frozen.overwrites.items():
        if aim := _aim(change.subject, change.detail, previews.brief(_settled(change.after))):
            shown[path] = aim, {"subject": change.subject, "before": previews.brief(_settled(change.before))}
    return shown


def _settled(values: dict[str, Any] | None) -> dict[str, Any] | None:
    """What an earlier step of the run has yet to write is not known, and so was not shown."""
    return values and {key: value for key, value in values.items() if is_known(value)}


def _aim(subject: str, detail: dict[str, Any], after: dict[str, Any] | None) -> str | None:
    """What picks the record that a write replaces, if that is settled. No record need be there yet."""
    picks = [(after or {}).get(field) for field in detail.get("matchOn", ())]
    picks = picks or [detail.get("pk") or subject or None]
    return jsontext.dumps(picks) if is_known(picks) and None not in picks else None


def check_as_shown(showings: Sequence[Shown], change: dict[str, Any]) -> None:
    """For a write whose transaction is still open. One that a person's edit has aimed elsewhere is free."""
    aim = _aim(change["subject"], change["detail"], change["after"])
    for shown in showings:
        if shown.aim == aim and (fields := shown.differences(change)):
            message = _(
                "Someone has changed %(fields)s since %(gate)s showed what this write would replace, so it "
                "was not made. If the run is retried, the gate asks again with the values as they are then."
            )
            raise PlatformError(
                STALE, message % {"fields": listing(fields), "gate": shown.gate.label}, status=409
            )


class AskAgain(StepNode):
    instant = True

    gate: Any
    state: Any

    @property
    def shows_manifest(self) -> bool:
        return True

    def effect_in(self, context: Context) -> Effect:
        return self.gate.effect

    def run(self, context: Context) -> Suspend:
        context.state = self.state
        # An edit could not reach the steps that have read the value already.
        gate = (
            self.gate.model_copy(update={"editable": []}) if isinstance(self.gate, ConfirmNode) else self.gate
        )
        suspend = gate.run(context)
        if suspend.kind is not WaitKind.CONFIRM:
            return suspend
        message = _("Asked again, because a value to be replaced has changed. %(question)s")
        return replace(suspend, message=(message % {"question": suspend.message}).strip())

    def resume(self, context: Context, answer: dict[str, Any]) -> Done:
        """Without an approval the write is not made, and nothing after it in its item or branch."""
        return Done(stop=not self.gate.resume(context, answer).writes[self.gate.approve_var])
