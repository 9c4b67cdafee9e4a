"""The gateway of a trial. It makes every check, lets reads through, and calls no write's function."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.llm.calls import Purpose
from agent_platform.tenancy.identity import Identity
from manifest import schemas
from manifest.schemas import DryRun
from tools.bindings import Approved
from tools.catalog import Catalog
from tools.changes import NotProbed, Rehearsal, undo_of
from tools.gateway import Gateway, ToolResult, checked_args, result_json
from tools.registry import Risk, Tool
from tools.simulation import SimulatedCall, cannot_read
from workflows.sandbox import empty_results

PASSED = DryRun(outcome=schemas.DryRunOutcome.PASSED)

_NO_MEMENTO: dict[str, Any] = {}
"""Marks a simulated write as undoable, where only a real call could make its memento."""


class RehearsingGateway(Gateway):
    """Serves one step at a time. What a step simulates is rolled back unless `keep` is called."""

    def __init__(self, identity: Identity, purpose: Purpose) -> None:
        super().__init__(identity.user_id, identity.tenant_id, purpose=purpose)
        self._kept = self.rehearsal = Rehearsal(identity)
        self._held = identity.permissions
        self._granted: frozenset[str] = frozenset()
        self._warnings: list[str] = []
        self.verdict: DryRun | None = None
        """The outcome of the dry run of the step's write."""

    def begin(self, warnings: list[str]) -> None:
        self.rehearsal, self._warnings, self.verdict = self._kept, warnings, None

    def keep(self) -> None:
        if isinstance(made := self.rehearsal.made, ChainMap):
            self._kept.made.update(made.maps[0])
            self._granted |= self.rehearsal.identity.permissions - self._held

    def so_far(self) -> Rehearsal:
        """Return a rehearsal of what the successful steps would have made, with the user's present rights."""
        return replace(self._kept, identity=self.identity())

    def _admission(self) -> tuple[Identity, Catalog]:
        identity, catalog = super()._admission()
        return replace(identity, permissions=identity.permissions | self._granted), catalog

    def perform(
        self,
        name: str,
        args: Any,
        *,
        idempotency_key: str,
        deadline: float,
        approvals: Sequence[Approved] = (),
    ) -> ToolResult:
        tool = self.authorize(name)
        checked = checked_args(tool, args)
        if tool.risk is not Risk.READ_ONLY:
            return self._write(tool, checked)
        if tool.simulation.run and self._kept.made:
            result = tool.simulation.run(SimulatedCall(self.so_far(), self._warnings), checked)
            return ToolResult(result_json(tool, result), None, None)
        caveat = self._caveat(tool)
        try:
            outcome = super().perform(name, args, idempotency_key=idempotency_key, deadline=deadline)
        except PlatformError as error:
            if caveat and error.status == 404:
                raise cannot_read(f"{caveat} {error.message}") from None
            raise
        self._warnings += [caveat] if caveat else []
        return outcome

    def undo(self, name: str, memento: Any, *, idempotency_key: str, deadline: float) -> ToolResult:
        if (undo := self.authorize(name).simulation.undo) and memento != _NO_MEMENTO:
            self.verdict = PASSED
            return ToolResult(None, undo(self._scratch(), memento), None)
        self.verdict = untried()
        return ToolResult(None, undo_of(name), None)

    def _write(self, tool: Tool, args: Any) -> ToolResult:
        call = SimulatedCall(self._scratch(), self._warnings, memento=_NO_MEMENTO if tool.undo else None)
        self.verdict = PASSED
        try:
            result = tool.simulation.run(call, args) if tool.simulation.run else _rehearse(tool, call, args)
        except NotProbed as cause:
            self.verdict = untried(str(cause))
            return ToolResult(empty_results.result_of(tool), call.change, call.memento)
        return ToolResult(result_json(tool, result), call.change, call.memento)

    def _scratch(self) -> Rehearsal:
        """Return a rehearsal for this step's write, whose additions last only if `keep` is called."""
        self.rehearsal = replace(self.so_far(), made=ChainMap({}, self._kept.made))
        self._held = self.rehearsal.identity.permissions
        return self.rehearsal

    def _caveat(self, tool: Tool) -> str | None:
        """Return a warning if the trial has simulated things that this real read cannot see."""
        kinds = tool.simulation.cannot_see
        if not (kinds and (unseen := [name for kind, name in self._kept.made if kind in kinds])):
            return None
        message = _(
            "This read is real, and cannot see what the trial has only simulated: %(names)s. "
            "If that matters, give the step's result under pinned."
        )
        return message % {"names": listing(unseen)}


def _rehearse(tool: Tool, call: SimulatedCall, args: Any) -> Any:
    """Simulate a write that has no `Simulation.run`, as the manifest's dry run does."""
    call.change = tool.describe(call.rehearsal, args) if tool.describe else None
    if tool.rehearse is None:
        raise NotProbed
    return tool.rehearse(call.rehearsal, args)


def untried(reason: str = "") -> DryRun:
    return DryRun(
        outcome=schemas.DryRunOutcome.NOT_PROBED, reason=reason or _("It cannot be tried without doing it.")
    )
