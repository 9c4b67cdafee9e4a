"""Which routes a rule condition can take, given what is known of its variables."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from agent_platform.errors import PlatformError
from workflows.analysis.outline.flow_state import FlowState, union
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import all_firm
from workflows.dsl.conditions import Condition, ConditionGroup
from workflows.dsl.fields import Read
from workflows.dsl.paths import State
from workflows.nodes.rule import RuleNode

States = Callable[[Condition], list[State] | None]
"""Each state in which a condition may be tested, or None if it may be any."""


def ways_out(rule: RuleNode, view: KnownValues, *, live: bool) -> dict[str | None, FlowState]:
    """By route, where None is that of no branch. One that no refusal can lead to is approved."""
    approved = view.way.approved_by(_answering(rule.reads(), view))
    when_refused = _routes(rule, partial(_refused, view))
    possible = _routes(rule, partial(_settled, view) if live else lambda _condition: None)
    return {route: view.way if route in when_refused else approved for route in possible}


def approvals_to_go_on(until: list[Any], view: KnownValues) -> int:
    """The gates whose answers a loop's `until` tests, if every refusal ends the loop."""
    if False in _verdicts(ConditionGroup.model_construct(items=until), partial(_refused, view)):
        return 0
    return _answering((read for condition in until for read in condition.reads()), view)


def _answering(reads: Iterable[Read], view: KnownValues) -> int:
    answers = (fact for read in reads for fact in view.facts(read.path) if fact.refusals)
    return union(fact.step.bit for fact in answers if fact.step)


def _settled(view: KnownValues, condition: Condition) -> list[State] | None:
    wanted = [read.path for read in condition.reads()]
    state = view.state(wanted) if all(all_firm(view.facts(path)) for path in wanted) else None
    return None if state is None else [state]


def _refused(view: KnownValues, condition: Condition) -> list[State] | None:
    """If it tests nothing but a gate's answer: each state in which no gate has approved."""
    tested, *compared = condition.reads()
    facts = view.facts(tested.path)
    if compared or not all(fact.refusals for fact in facts):
        return None
    return [{str(tested.path[0]): value} for value in {value for fact in facts for value in fact.refusals}]


def _routes(rule: RuleNode, states: States) -> list[str | None]:
    routes: list[str | None] = []
    for branch in rule.branches:
        tests: Any = [branch.condition_groups] if branch.condition_groups else branch.conditions
        verdicts = _verdicts(ConditionGroup.model_construct(items=tests), states)
        if True in verdicts:
            routes.append(branch.target)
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
