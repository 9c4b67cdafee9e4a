"""The routes under `/agent/workflow/` that list runs, and retry or cancel many at once."""

from datetime import UTC, datetime
from typing import Any, Self

from django.db.models import QuerySet
from pydantic import Field, ValidationInfo, field_validator, model_validator

from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, Id, Page, PageQuery, Query
from agent_platform.tenancy.identity import Identity
from workflows.api.executions import CancelBody
from workflows.executions import bulk, periods, visibility
from workflows.executions.operations import CANCEL, RUN
from workflows.executions.serializers import ExecutionRow
from workflows.interpreter.entries import Status
from workflows.models import Execution

router = Router("workflow")

_COLUMNS = {
    "workflow_code",
    "status",
    "queued",
    "cancelled",
    "undoing",
    "partly_undone",
    "timed_out",
    "user_id",
}


class ExecutionFilter(Query):
    workflow_code: str | None = None
    workflow_def_id: Id | None = None
    status: Status | None = None
    queued: bool | None = None
    cancelled: bool | None = None
    undoing: bool | None = None
    partly_undone: bool | None = None
    timed_out: bool | None = None
    user_id: Id | None = None
    begin_time_from: datetime | None = None
    """Only runs that began at this time or later. A date, or a time without an offset, is in UTC."""
    begin_time_to: datetime | None = None
    """Only runs that began before this time. A date includes that whole day."""

    @field_validator("begin_time_from", "begin_time_to", mode="before")
    @classmethod
    def _as_moment(cls, text: str, info: ValidationInfo) -> datetime:
        return periods.read_time(text, UTC, is_end=info.field_name == "begin_time_to")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        periods.began_within(self.begin_time_from, self.begin_time_to)
        return self

    def rows(self, identity: Identity) -> QuerySet[Execution]:
        rows = visibility.visible(identity, listing=True).filter(
            periods.began_within(self.begin_time_from, self.begin_time_to),
            **self.model_dump(include=_COLUMNS, exclude_none=True, by_alias=False),
        )
        return rows.filter(definition=self.workflow_def_id) if self.workflow_def_id else rows


class ExecutionQuery(ExecutionFilter, PageQuery):
    pass


@router.get("execution/page", None)
def page(identity: Identity, query: ExecutionQuery) -> Page[ExecutionRow]:
    """List the caller's runs and those that wait for them; with `agent:workflow:query`, all the tenant's."""
    # The ids come first, from an index alone. Otherwise a period's whole rows would be read and sorted.
    found = Page[Any].of(query.rows(identity).values_list("pk", flat=True), query)
    rows = Execution.rows.of(identity.tenant_id).defer("variable_snapshot").filter(pk__in=found.list)
    runs = list(ExecutionRow.named(identity.tenant_id, rows).order_by("-pk"))
    return Page[ExecutionRow](list=ExecutionRow.all_of(identity, runs), total=found.total)


class SelectionQuery(ExecutionFilter):
    action: bulk.Action


@router.get("execution/selection", None)
def selection(identity: Identity, query: SelectionQuery) -> bulk.Selection:
    """Return the ids of all that match, for `retry-list` or `cancel-list`. It takes their permission."""
    return bulk.select(identity, query.action, query.rows(identity))


class RunsBody(Body):
    ids: list[Id] = Field(min_length=1, max_length=bulk.MAX_RUNS)


@router.post("retry-list", RUN)
def retry_list(identity: Identity, body: RunsBody) -> bulk.Outcome:
    """Retry each of these runs whose plan is unchanged. A refusal of one does not stop the others."""
    return bulk.retry(identity, body.ids)


class CancelRunsBody(CancelBody, RunsBody):
    compensate: bool = False


@router.post("cancel-list", CANCEL)
def cancel_list(identity: Identity, body: CancelRunsBody) -> bulk.Outcome:
    """Cancel each of these runs. A refusal of one does not stop the others."""
    return bulk.cancel(identity, body.ids, compensate=body.compensate, reason=body.reason or "")
