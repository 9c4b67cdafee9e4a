"""Puts each write through its tool's own checks, in a tenant that has what earlier steps would have made."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from time import monotonic
from typing import Any

from django.conf import settings
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from agent_platform.errors import PlatformError
from manifest import arguments
from manifest.ledger import Ledger, Made, noted
from manifest.outline import EarlierResult, Outline, OutlineStep, PlannedCall
from manifest.schemas import DryRunOutcome
from tools.arguments import invalid_arguments
from tools.changes import Change, Conflict, NotProbed, Rehearsal, Unknown, is_known
from tools.details.base import ANY_ERROR
from tools.gateway import permit, result_json
from tools.registry import Tool

logger = logging.getLogger(__name__)

_NOTHING: Any = object()
_CANNOT_BE_TRIED = _("It cannot be tried without doing it.")


@dataclass(slots=True)
class DryRunResult:
    outcome: DryRunOutcome
    reason: object = None
    error: PlatformError | None = None
    change: Change | None = None
    """The tool's description of the write. None if it could not give one."""
    conflict: Conflict | None = None
    result: Any = _NOTHING
    made: Made = field(default_factory=dict)
    granted: frozenset[str] = frozenset()


def dry_run(outline: Outline, start: Rehearsal) -> dict[OutlineStep, DryRunResult]:
    run = _DryRun(replace(start, remembered={}))
    for step in outline.steps:
        if step.call and step.writes:
            run.add(step, step.call)
    return run.dry_runs


class _DryRun:
    def __init__(self, start: Rehearsal) -> None:
        self.dry_runs: dict[OutlineStep, DryRunResult] = {}
        self._deadline = monotonic() + settings.AGENT_DRY_RUN_SECONDS
        self._identity = start.identity
        self._at_most, self._at_least = Ledger(start), Ledger(start)
        self._results: dict[OutlineStep, Any] = {}
        self._predicted = partial(predicted, self._results)
        self._rejected = 0
        self._untried: dict[str, int] = defaultdict(int)
        """By error code: the steps that could not be tried, and that may avert that error."""

    def add(self, step: OutlineStep, call: PlannedCall) -> None:
        self.dry_runs[step] = tried = self._try(step, call)
        self._results[step] = tried.result
        if call.undoes or not (call.tool and call.tool.rehearse):
            return
        if tried.outcome is DryRunOutcome.REJECTED:
            self._rejected |= step.bit
        elif tried.outcome is DryRunOutcome.NOT_PROBED:
            declared, detail = call.tool.detail, tried.change and tried.change.detail
            for code in declared.may_avert(detail if isinstance(detail, declared) else None):
                self._untried[code] |= step.bit

    def _try(self, step: OutlineStep, call: PlannedCall) -> DryRunResult:
        tool = call.tool
        if tool is None or call.builtin:
            reason = _("An undo is settled only once its step has run.") if call.builtin else _CANNOT_BE_TRIED
            return DryRunResult(DryRunOutcome.NOT_PROBED, reason)
        if monotonic() > self._deadline:
            return DryRunResult(DryRunOutcome.NOT_PROBED, _("The dry run's time ran out before this step."))
        may, must = step.may_follow & self._at_most.steps, step.must_follow & self._at_most.steps
        given = arguments.with_unknowns(call.args, self._predicted)
        checked = self._checked(tool, call, given)
        tried = at_least = self._rehearsed(step, tool, checked, self._at_most.after(may))
        if may != must and tool.rehearse:
            at_least = self._rehearsed(step, tool, checked, self._at_least.after(must))
            tried = _agreed(tried, at_least)
        if (tried.made or tried.granted) and not call.undoes:
            self._at_most.add(step, tried.made, tried.granted)
            # A row is noted whole, and must not bring along what a step that may not run has put in it.
            sure = at_least if at_least.made else tried
            self._at_least.add(step, sure.made, sure.granted)
        # An id that a dry run made up may lead to a form, but is never shown as a value.
        shown = arguments.with_unknowns(call.args, partial(self._predicted, only=str))
        args = (
            checked.args if tool.detail.resolves_ids or shown == given else arguments.check(tool, shown).args
        )
        # A row's "before" is held against the real write, so it may rest only on what surely happens first.
        world = self._at_least.after(must) if tool.detail.overwrites_record else self._at_most.after(may)
        tried.change = _described(step, tool, args, world)
        return tried

    def _checked(self, tool: Tool, call: PlannedCall, given: Any) -> arguments.Checked:
        """Validate the arguments, excusing a made-up id that breaks a bound only by being negative."""

        def positive(unknown: Unknown) -> Any:
            value = self._predicted(unknown)
            return abs(value) if type(value) is int else value

        checked = arguments.check(tool, given)
        if not checked.problems:
            return checked
        anyway = arguments.check(tool, arguments.with_unknowns(call.args, positive)).problems
        return checked._replace(problems=checked.problems if anyway else [])

    def _rehearsed(
        self, step: OutlineStep, tool: Tool, checked: arguments.Checked, rehearsal: Rehearsal
    ) -> DryRunResult:
        try:
            permit(rehearsal.identity, tool)
            if checked.problems:
                raise invalid_arguments(tool.name, checked.problems)
        except PlatformError as error:
            return DryRunResult(DryRunOutcome.REJECTED, error.message, error)
        if tool.rehearse is None:
            return DryRunResult(DryRunOutcome.NOT_PROBED, _CANNOT_BE_TRIED)
        if checked.args is None:
            return DryRunResult(
                DryRunOutcome.NOT_PROBED, _("It needs a value that only the run will settle.")
            )
        try:
            tried = DryRunResult(
                DryRunOutcome.PASSED, result=result_json(tool, tool.rehearse(rehearsal, checked.args))
            )
        except NotProbed as cause:
            tried = DryRunResult(DryRunOutcome.NOT_PROBED, str(cause))
        except PlatformError as error:
            return replace(self._refused(step, error), conflict=rehearsal.conflict)
        except Exception:
            logger.exception("The dry run of %s raised an exception.", tool.name)
            return DryRunResult(
                DryRunOutcome.NOT_PROBED, _("The dry run itself failed. The server's log has the details.")
            )
        tried.made, tried.conflict = noted(rehearsal), rehearsal.conflict
        tried.granted = rehearsal.identity.permissions - self._identity.permissions
        return tried

    def _refused(self, step: OutlineStep, error: PlatformError) -> DryRunResult:
        """Return the result for a failed check: REJECTED, unless an earlier step might mend the cause.

        That is one that did not pass its own dry run, and so has not made or freed what this step needs.
        """
        doubtful = self._untried[ANY_ERROR] | self._untried[error.code]
        if error.status != 400:
            doubtful |= self._rejected
        if step.may_follow & doubtful:
            return DryRunResult(
                DryRunOutcome.NOT_PROBED, _("It may depend on an earlier change that could not be tried.")
            )
        return DryRunResult(DryRunOutcome.REJECTED, error.message, error)


def predicted(results: Mapping[OutlineStep, Any], unknown: Unknown, only: type = object) -> Any:
    """Return the part of `results` that `unknown` stands for, if it is of the type `only`, else `unknown`."""
    if not isinstance(unknown, EarlierResult):
        return unknown
    value = results.get(unknown.step, _NOTHING)
    for part in unknown.path:
        value = value.get(part, _NOTHING) if isinstance(value, dict) else _NOTHING
    return value if value is not _NOTHING and isinstance(value, only) and is_known(value) else unknown


def _agreed(at_most: DryRunResult, at_least: DryRunResult) -> DryRunResult:
    """Combine the results with all and with none of the earlier steps that may or may not run."""
    if at_most.outcome is at_least.outcome:
        return at_most
    hopeful = at_least if at_most.outcome is DryRunOutcome.REJECTED else at_most
    reason = _("Whether it passes depends on which earlier steps run.")
    return replace(hopeful, outcome=DryRunOutcome.NOT_PROBED, reason=reason)


def _described(step: OutlineStep, tool: Tool, args: BaseModel | None, rehearsal: Rehearsal) -> Change | None:
    try:
        return tool.describe(rehearsal, args) if tool.describe and args is not None else None
    except Exception:
        logger.exception("%s could not describe the step %s.", tool.name, step.path)
        return None
