"""Adds up the usage log."""

from datetime import UTC, date
from decimal import Decimal
from typing import Annotated, Any

from django.db.models import Count, Max, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from pydantic import AfterValidator, PlainSerializer

from agent_platform.api.schemas import Reply
from agent_platform.llm.models.usage import COST_PLACES, UsageLog

Cost = Annotated[
    Decimal, AfterValidator(lambda cost: round(cost, COST_PLACES)), PlainSerializer(float, return_type=float)
]


class Totals(Reply):
    calls: int
    failures: int
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    estimated_tokens: int
    """Of the total, those that no provider counted."""
    cost: Cost
    """Of the calls that had a price."""
    unpriced_calls: int
    """Calls that used tokens when their model had no price. The cost leaves them out."""
    unpriced_tokens: int


class DayTotals(Totals):
    day: date


class ModelTotals(Totals):
    model_id: int | None
    """Null for the calls that were refused before any request."""
    model_name: str


class UserTotals(Totals):
    user_id: int
    username: str


class WorkflowTotals(Totals):
    workflow_code: str
    """Empty for the calls outside any workflow."""


class UsageSummary(Totals):
    by_day: list[DayTotals]
    by_model: list[ModelTotals]
    by_user: list[UserTotals]
    by_workflow: list[WorkflowTotals]


# Django refuses to give a sum the name of a column.
_PREFIX = "of_"
_UNPRICED = Q(cost__isnull=True)
_SUMS = {
    "of_calls": Count("pk"),
    "of_failures": Count("pk", filter=Q(outcome=UsageLog.Outcome.FAILURE)),
    "of_prompt_tokens": Sum("prompt_tokens", default=0),
    "of_completion_tokens": Sum("completion_tokens", default=0),
    "of_total_tokens": Sum("total_tokens", default=0),
    "of_estimated_tokens": Sum("total_tokens", filter=Q(source=UsageLog.Source.ESTIMATED), default=0),
    "of_cost": Sum("cost", default=Decimal(0)),
    "of_unpriced_calls": Count("pk", filter=_UNPRICED),
    "of_unpriced_tokens": Sum("total_tokens", filter=_UNPRICED, default=0),
}


def totals(rows: QuerySet[UsageLog]) -> Totals:
    return Totals.model_validate(_renamed(rows.aggregate(**_SUMS)))


def summary(rows: QuerySet[UsageLog]) -> UsageSummary:
    """Return the totals, and those of each day, model, user and workflow.

    Days are in UTC and in order. The other lists have the most tokens first.
    """

    groups = {
        "by_day": _by_day(rows),
        "by_model": _by(rows, "model_id", of_model_name=Max("model_name")),
        "by_user": _by(rows, "user_id", of_username=Max("username")),
        "by_workflow": _by(rows, "workflow_code"),
    }
    return UsageSummary.model_validate(dict(totals(rows)) | groups)


def _by_day(rows: QuerySet[UsageLog]) -> list[DayTotals]:
    dated = rows.annotate(day=TruncDate("create_time", tzinfo=UTC))
    return [DayTotals.model_validate(sums) for sums in _by(dated, "day", "day")]


def _by(
    rows: QuerySet[UsageLog], key: str, order: str = "-of_total_tokens", **names: Max
) -> list[dict[str, Any]]:
    return list(map(_renamed, rows.values(key).annotate(**_SUMS, **names).order_by(order, key)))


def _renamed(sums: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(_PREFIX): value for name, value in sums.items()}
