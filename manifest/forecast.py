"""Gives each write to its tool's `foresee`, which checks it even where the dry run cannot."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from agent_platform.validation import Path, Problem
from manifest import arguments
from manifest.build import Analysis
from manifest.dry_run import predicted
from manifest.ledger import Ledger, noted
from manifest.outline import OutlineStep
from tools.changes import Rehearsal
from tools.forecasts import UNSETTLED, FailedCheck, Forecast


def failed_checks(
    analysis: Analysis, problems: Mapping[Any, list[Problem]]
) -> dict[OutlineStep, list[FailedCheck]]:
    """Return the checks that each step fails, leaving out the arguments that have `problems` already."""
    start = Rehearsal(analysis.identity, remembered={})
    at_most, at_least = Ledger(start), Ledger(start)
    results: dict[OutlineStep, Any] = {}
    failed = {}
    for step, tried in analysis.dry_runs.items():
        made, call = tried.made, step.call
        if call and call.tool and call.tool.foresee and not call.builtin:
            forecast = Forecast(
                possible=at_most.after(step.may_follow),
                certain=at_least.after(step.must_follow),
                names=partial(at_most.names, step.may_follow),
                is_settled=partial(at_most.is_settled, step),
            )
            forecast.possible.made.update(made)
            args = arguments.with_unknowns(call.args, partial(predicted, results))
            results[step] = call.tool.foresee(forecast, _without_invalid(args, problems.get(step, [])))
            made, failed[step] = noted(forecast.possible), forecast.failed
        at_most.add(step, made)
        at_least.add(step, made)
    return failed


def _without_invalid(args: Any, problems: list[Problem]) -> dict[str, Any]:
    """Return the arguments with Unknown for each invalid one. An unknown key may be meant as any key."""
    invalid = {each.path[:-1] if each.kind == "extra_forbidden" else each.path for each in problems}

    def valid(value: Any, path: Path) -> Any:
        if path and path in invalid:
            return UNSETTLED
        if isinstance(value, dict):
            return {key: valid(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [valid(item, (*path, index)) for index, item in enumerate(value)]
        return value

    return valid(args, ()) if isinstance(args, dict) else {}
