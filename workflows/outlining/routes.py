"""Which routes a rule condition can take, given what is known of its variables."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from agent_platform.errors import PlatformError
from tools.changes import is_known
from workflows.dsl.conditions import Condition, Group
from workflows.dsl.paths import MISSING
from workflows.nodes.rule import RuleNode
from workflows.outlining import contents
from workflows.outlining.contents import Lookup

States = Callable[[Condition], list[dict[str, Any]] | None]
"""Each state in which a condition may be tested, or None if it may be any."""


def possible(rule: RuleNode, lookup: Lookup) -> list[str | None]:
    """Those that the settled values leave open. None is the route when no branch holds."""

    def states(condition: Condition) -> list[dict[str, Any]] | None:
        state = {}
        for read in condition.reads():
            root = str(read.path[0])
            if not is_known(contents.at(lookup, read.path)) or not (fact := lookup(root)[0]).firm:
                return None
            if fact.content is not MISSING:
                state[root] = fact.content
        return [state]

    return _routes(rule, states)


def when_refused(rule: RuleNode, lookup: Lookup) -> list[str | None]:
    """Those that it can take if no gate approves. Any other needs an approval."""

    def states(condition: Condition) -> list[dict[str, Any]] | None:
        tested, *compared = condition.reads()
        root = str(tested.path[0])
        facts = lookup(root)
        if compared or not all(fact.refusals for fact in facts):
            return None
        return [{root: value} for value in {value for fact in facts for value in fact.refusals}]

    return _routes(rule, states)


def _routes(rule: RuleNode, states: States) -> list[str | None]:
    routes: list[str | None] = []
    for branch in rule.branches:
        tests: Any = [branch.condition_groups] if branch.condition_groups else branch.conditions
        verdicts = _verdicts(Group.model_construct(items=tests), states)
        if True in verdicts:
            routes.append(branch.target)
        if False not in verdicts:
            return routes
    return [*routes, rule.default]


def _verdicts(test: Group | Condition, states: States) -> set[bool]:
    if isinstance(test, Group):
        parts = [_verdicts(item, states) for item in test.items]
        decisive = test.logic == "OR"
        return {decisive for part in parts if decisive in part} | (
            {not decisive} if all((not decisive) in part for part in parts) else set()
        )
    if (candidates := states(test)) is not None:
        with suppress(PlatformError):
            return {test.holds(state) for state in candidates}
    return {True, False}
