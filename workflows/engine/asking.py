"""Keeps a write to what its gate showed, and asks that gate again where it no longer can be."""

from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from tools.changes import is_known
from workflows.engine import previews
from workflows.interpreter.entries import WaitKind
from workflows.interpreter.showings import STALE, Shown
from workflows.manifests import Frozen
from workflows.nodes.base import Context, Done, Effect, StepNode, Suspend
from workflows.nodes.confirm import ConfirmNode


def shown_by(frozen: Frozen) -> dict[str, tuple[str, dict[str, Any]]]:
    return {
        path: (change.subject, _settled(change.before or {})) for path, change in frozen.overwrites.items()
    }


def _settled(before: dict[str, Any]) -> dict[str, Any]:
    """What an earlier step of the run has yet to write is not known, and so was not shown."""
    return previews.brief({key: value for key, value in before.items() if is_known(value)}) or {}


def check_as_shown(shown: Shown, change: dict[str, Any]) -> None:
    """For a write whose transaction is still open."""
    if fields := shown.differences(change):
        message = _(
            "Someone has changed %(fields)s since %(gate)s showed what this write would replace. "
            "Nothing was written. Retry, and the gate will ask again with the values as they are now."
        )
        names = {"fields": listing(fields), "gate": shown.spec.name or shown.spec.id}
        raise PlatformError(STALE, message % names, status=409)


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
