"""Works out which routes a condition can take, given what is known of its variables."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from agent_platform.errors import PlatformError
from workflows.analysis.outline.flow_state import FlowState, union
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import all_firm
from workflows.dsl.conditions import Condition, ConditionGroup
from workflows.dsl.fields import Read
from workflows.dsl.outlining import AsCondition
from workflows.dsl.paths import State

States = Callable[[Condition], list[State] | None]
"""Gives each state in which a condition may be tested, or None if it may be any."""


def flows_by_route(rule: AsCondition, known: KnownValues, *, live: bool) -> dict[str | None, FlowState]:
    """Return the flow state on each possible route, where None is the route when no test holds.

    A route that no gate's refusal can lead to is approved by the gates whose answers are tested.
    """
    approved = known.flow.approved_by(
        _answering((read for _route, test in rule.tests for read in test.reads()), known)
    )
    when_refused = _routes(rule, partial(_refused, known))
    possible = _routes(rule, partial(_settled, known) if live else lambda _condition: None)
    return {route: known.flow if route in when_refused else approved for route in possible}


def approvals_to_go_on(until: Sequence[Any], known: KnownValues) -> int:
    """Return the gates whose answers a loop's `until` tests, if every refusal ends the loop."""
    if False in _verdicts(ConditionGroup.model_construct(items=list(until)), partial(_refused, known)):
        return 0
    return _answering((read for condition in until for read in condition.reads()), known)


def _answering(reads: Iterable[Read], known: KnownValues) -> int:
    """Return the gates whose answers these reads may see."""
    answers = (write for read in reads for write in known.writes(read.path) if write.refusals)
    return union(write.step.bit for write in answers if write.step)


def _settled(known: KnownValues, condition: Condition) -> list[State] | None:
    wanted = [read.path for read in condition.reads()]
    state = known.state(wanted) if all(all_firm(known.writes(path)) for path in wanted) else None
    return None if state is None else [state]


def _refused(known: KnownValues, condition: Condition) -> list[State] | None:
    """Return each state in which no gate has approved, if the condition tests only a gate's answer."""
    tested, *compared = condition.reads()
    writes = known.writes(tested.path)
    if compared or not all(write.refusals for write in writes):
        return None
    return [{str(tested.path[0]): value} for value in {value for write in writes for value in write.refusals}]


def _routes(rule: AsCondition, states: States) -> list[str | None]:
    routes: list[str | None] = []
    for route, test in rule.tests:
        verdicts = _verdicts(test, states)
        if True in verdicts:
            routes.append(route)
        if False not in verdicts:
            return routes
    return [*routes, rule.default]


def _verdicts(test: ConditionGroup | Condition, states: States) -> set[bool]:
    if isinstance(test, ConditionGroup):
        parts = [_verdicts(item, states) for item in test.items]
        decisive = test.logic == "OR"
        return {decisive for part in parts if decisive in part} | (
            {not decisive} if all((not decisive) in part for part in parts) else set()
        )
    if (candidates := states(test)) is not None:
        with suppress(PlatformError):
            return {test.holds(state) for state in candidates}
    return {True, False}
