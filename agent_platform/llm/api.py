"""The routes under `/agent/usage/`."""

from datetime import UTC, date, datetime, time
from typing import Self

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import model_validator

from agent_platform.api.router import Router
from agent_platform.api.schemas import Id, Page, PageQuery, Query, Reply
from agent_platform.llm import summaries
from agent_platform.llm.models import UsageLog
from agent_platform.llm.summaries import Cost, UsageSummary
from agent_platform.tenancy.identity import Identity

router = Router("usage")

QUERY = "agent:usage:query"


class UsageFilter(Query):
    begin_date: date | None = None
    """The first day, in UTC."""
    end_date: date | None = None
    """The last day, in UTC."""
    user_id: Id | None = None
    model_id: Id | None = None
    execution_id: Id | None = None
    workflow_code: str | None = None
    agent_code: str | None = None
    scene: str | None = None
    outcome: UsageLog.Outcome | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.begin_date and self.end_date and self.begin_date > self.end_date:
            raise ValueError(_("beginDate is after endDate. Swap them."))
        return self

    def rows(self, identity: Identity) -> QuerySet[UsageLog]:
        wanted = {
            "create_time__gte": self.begin_date and datetime.combine(self.begin_date, time.min, UTC),
            "create_time__lte": self.end_date and datetime.combine(self.end_date, time.max, UTC),
            "user_id": self.user_id,
            "model_id": self.model_id,
            "execution_id": self.execution_id,
            "workflow_code__iexact": self.workflow_code and self.workflow_code.strip(),
            "agent_code__iexact": self.agent_code and self.agent_code.strip(),
            "scene__iexact": self.scene and self.scene.strip(),
            "outcome": self.outcome,
        }
        return UsageLog.rows.of(identity.tenant_id).filter(
            **{key: wanted[key] for key in wanted if wanted[key]}
        )


class UsageQuery(UsageFilter, PageQuery):
    pass


class UsageView(Reply):
    id: int
    create_time: datetime
    user_id: int
    username: str
    scene: str
    agent_code: str
    workflow_code: str
    execution_id: int | None
    model_id: int | None
    model_name: str
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    source: str
    cost: Cost | None
    """Null where the model had no price."""
    latency_ms: int
    outcome: UsageLog.Outcome
    error_code: str
    input_text: str | None
    """Empty once it is erased, and null for someone else's call."""


@router.get("summary", QUERY)
def summary(identity: Identity, query: UsageFilter) -> UsageSummary:
    """Tokens and cost: in all, and by day, model, user and workflow."""
    return summaries.summary(query.rows(identity))


@router.get("page", QUERY)
def page(identity: Identity, query: UsageQuery) -> Page[UsageView]:
    """Each request to a model, the newest first."""

    def serialize(row: UsageLog) -> UsageView:
        return UsageView.model_validate(vars(row) | {"input_text": row.input_for(identity)})

    return Page[UsageView].of(query.rows(identity), query, serialize)
