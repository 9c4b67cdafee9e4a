from typing import Annotated, Any, Self

from django.utils.translation import gettext as _
from pydantic import Field, model_validator

from agent_platform.hints import Hint
from workflows.dsl.conditions import Condition, ConditionGroup, all_hold
from workflows.dsl.fields import Model, Route
from workflows.dsl.outlining import AsCondition
from workflows.dsl.paths import State
from workflows.nodes.base import Context, Done, Effect, Look, StepNode, node_type, values_read


class RuleBranch(Model):
    target: Annotated[Route, Hint("Route", "The name of this way out, as the canvas shows it.")]
    """The route key."""
    conditions: Annotated[list[Condition] | None, Hint(when={"conditionGroups": None})] = Field(
        None, min_length=1
    )
    """All must hold."""
    condition_groups: Annotated[
        ConditionGroup | None,
        Hint(help="In place of the conditions: groups joined by AND or OR.", advanced=True),
    ] = None
    """In place of `conditions`: groups joined by AND or OR."""

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if (self.conditions is None) == (self.condition_groups is None):
            raise ValueError(_("A branch has either `conditions` or `conditionGroups`."))
        return self

    def test(self) -> ConditionGroup:
        """Return its conditions as one group."""
        conditions: Any = self.conditions
        return self.condition_groups or ConditionGroup.model_construct(items=conditions)

    def holds(self, state: State) -> bool:
        if self.condition_groups:
            return self.condition_groups.holds(state)
        return all_hold(self.conditions or [], state)


@node_type("condition.rule")
class RuleNode(StepNode):
    """Chooses a route: that of the first branch whose conditions all hold."""

    look = Look(
        "Condition",
        "Goes one way or another, by comparing values.",
        icon="call_split",
        group="logic",
        order=1,
        starter={
            "branches": [{"target": "yes", "conditions": [{"var": "", "op": "eq", "value": ""}]}],
            "default": "no",
        },
    )
    effect = Effect.NONE
    instant = True

    branches: Annotated[list[RuleBranch], Hint(item="Branch")] = Field(min_length=1)
    """Tried in order."""
    default: Annotated[Route | None, Hint("Otherwise", "The route when no branch holds.")] = None
    """The route when no branch holds. Without it, the edge's `default` is taken."""

    def routes(self) -> list[str]:
        targets = [branch.target for branch in self.branches] + ([self.default] if self.default else [])
        return list(dict.fromkeys(targets))

    def outlined_as(self, node_id: str) -> AsCondition:
        tests = [(branch.target, branch.test()) for branch in self.branches]
        return AsCondition(tests=tests, default=self.default)

    def input_from(self, state: State, tenant_id: int) -> dict[str, object]:
        return values_read(self, state)

    def run(self, context: Context) -> Done:
        context.input = values_read(self, context.state)
        chosen = (branch.target for branch in self.branches if branch.holds(context.state))
        return Done(route=next(chosen, self.default))
