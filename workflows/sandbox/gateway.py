"""The gateway of a trial. It makes every check, lets reads through, and calls no write's function."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agent_platform.errors import PlatformError, listing
from agent_platform.llm.calls import Purpose
from agent_platform.tenancy.identity import Identity
from manifest import schemas
from manifest.schemas import DryRun
from tools.arguments import invalid_arguments
from tools.bindings import Approved
from tools.catalog import Catalog
from tools.changes import Change, NotProbed, Phrase, Rehearsal
from tools.gateway import Gateway, ToolResult, checked_args, result_json
from tools.interfaces.calls import find_interface, problems
from tools.registry import Risk, Tool
from workflows.sandbox import empty_results, rows

PASSED = DryRun(outcome=schemas.DryRunOutcome.PASSED)

# By the permission that a read declares: the kind of thing that it looks at.
_LOOKS_AT = {"agent:datamodel:query": "table", "agent:form:query": "form", "agent:process:query": "process"}


class RehearsingGateway(Gateway):
    """For one step at a time. A step's notes are dropped, as by a rollback, unless `keep` is called."""

    def __init__(self, identity: Identity, purpose: Purpose) -> None:
        super().__init__(identity.user_id, identity.tenant_id, purpose=purpose)
        self._kept = self.rehearsal = Rehearsal(identity)
        self._held = identity.permissions
        self._granted: frozenset[str] = frozenset()
        self._warnings: list[str] = []
        self.verdict: DryRun | None = None
        """How far the step's write could be tried."""

    def begin(self, warnings: list[str]) -> None:
        self.rehearsal, self._warnings, self.verdict = self._kept, warnings, None

    def keep(self) -> None:
        if isinstance(made := self.rehearsal.made, ChainMap):
            self._kept.made.update(made.maps[0])
            self._granted |= self.rehearsal.identity.permissions - self._held

    def so_far(self) -> Rehearsal:
        """What the steps that succeeded would have made, as the user finds it now."""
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
        checked: Any = checked_args(tool, args)
        if tool.risk is not Risk.READ_ONLY:
            return self._write(tool, checked)
        seen = self.so_far()
        if seen.made and tool.name == "form_data_get":
            return ToolResult(result_json(tool, rows.get(seen, checked)), None, None)
        if seen.made and tool.name == "form_data_page":
            return ToolResult(result_json(tool, rows.page(seen, checked, self._warnings)), None, None)
        caveat = self._caveat(tool)
        try:
            outcome = super().perform(name, args, idempotency_key=idempotency_key, deadline=deadline)
        except PlatformError as error:
            if caveat and error.status == 404:
                raise PlatformError(rows.CANNOT_READ, f"{caveat} {error.message}", status=409) from None
            raise
        self._warnings += [caveat] if caveat else []
        return outcome

    def undo(self, name: str, memento: Any, *, idempotency_key: str, deadline: float) -> ToolResult:
        self.authorize(name)
        if memento:
            self.verdict = PASSED
            return ToolResult(None, rows.undo(self._scratch(), memento), None)
        self.verdict = untried()
        return ToolResult(
            None, Change(Phrase(gettext_noop("Undo a call of %(tool)s"), {"tool": name}), ""), None
        )

    def _write(self, tool: Tool, args: Any) -> ToolResult:
        rehearsal, self.verdict = self._scratch(), PASSED
        change = None
        memento: Any = {} if tool.undo else None  # Only a call can make the real one.
        try:
            if tool.name in rows.WRITES:
                result, change, memento, _rebound = rows.write(rehearsal, args)
            else:
                change = tool.describe(rehearsal, args) if tool.describe else None
                if change and (tool.source == "custom" or tool.name == "data_interface_invoke"):
                    _check_interface(rehearsal.identity, change.target, change.detail_json)
                if tool.rehearse is None:
                    raise NotProbed
                result = tool.rehearse(rehearsal, args)
        except NotProbed as cause:
            self.verdict = untried(str(cause))
            return ToolResult(empty_results.result_of(tool), change, memento)
        return ToolResult(result_json(tool, result), change, memento)

    def _scratch(self) -> Rehearsal:
        self.rehearsal = replace(self.so_far(), made=ChainMap({}, self._kept.made))
        self._held = self.rehearsal.identity.permissions
        return self.rehearsal

    def _caveat(self, tool: Tool) -> str | None:
        declared = tool.declared.permissions
        if not (kinds := {_LOOKS_AT[each] for each in declared if each in _LOOKS_AT}):
            return None
        if not (unseen := [name for kind, name in self._kept.made if kind in kinds]):
            return None
        message = _(
            "This read is real, and cannot see what the trial has only simulated: %(names)s. "
            "If that matters, give the step's result under pinned."
        )
        return message % {"names": listing(unseen)}


def _check_interface(identity: Identity, code: str, detail: dict[str, Any]) -> None:
    interface = find_interface(identity, code)
    as_form = "contentType" in detail and not interface.sends_form
    if found := problems(interface, detail["params"], {} if as_form else None):
        raise invalid_arguments(code, found)


def untried(reason: str = "") -> DryRun:
    return DryRun(
        outcome=schemas.DryRunOutcome.NOT_PROBED, reason=reason or _("It cannot be tried without doing it.")
    )
