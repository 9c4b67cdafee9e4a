"""The routes under `/agent/approval/`. Being asked is all the permission that an approver needs."""

from typing import Any

from django.db.models import QuerySet
from pydantic import Field

from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, ById, Id, Page, PageQuery
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import find
from tools.approvals import instances
from tools.approvals.models import Instance, Task
from tools.approvals.serializers import InstanceView, TaskSummary, TaskView

router = Router("approval")


@router.get("todo", None)
def todo(identity: Identity, query: PageQuery) -> Page[TaskView]:
    """Lists the tasks that I may decide."""
    return _page(instances.todo(identity), query)


@router.get("done", None)
def done(identity: Identity, query: PageQuery) -> Page[TaskView]:
    """Lists the tasks that I have decided."""
    return _page(instances.done(identity), query)


def _page(tasks: QuerySet[Task], query: PageQuery) -> Page[TaskView]:
    found = Page[Any].of(tasks.prefetch_related("instance__form", "instance__table"), query)
    return Page[TaskView](list=TaskView.all_of(found.list), total=found.total)


class DecideTaskBody(Body):
    id: Id
    """The task's."""
    approved: bool
    comment: str | None = Field(None, max_length=instances.COMMENT_CHARACTERS)


@router.post("decide", None)
def decide(identity: Identity, body: DecideTaskBody) -> TaskView:
    """Approves or rejects one of my tasks. One that has closed meanwhile is 409."""
    return TaskView.all_of([instances.decide(identity, body.id, body.approved, body.comment or "")])[0]


class ReassignBody(Body):
    assignees: list[str] = Field(min_length=1)
    """User names of active members."""
    comment: str | None = Field(None, max_length=instances.COMMENT_CHARACTERS)


class ReassignTaskBody(ReassignBody):
    id: Id
    """The task's."""


@router.post("reassign", instances.REASSIGN)
def reassign(identity: Identity, body: ReassignTaskBody) -> list[TaskSummary]:
    """Closes an open task, and asks these members in its place. Gives their tasks."""
    tasks = instances.reassign(identity, body.id, body.assignees, body.comment or "")
    return list(map(TaskSummary.model_validate, tasks))


class InstanceQuery(PageQuery):
    process_key: str | None = None
    status: Instance.Status | None = None
    execution_id: Id | None = None
    form_code: str | None = None
    data_id: Id | None = None


@router.get("instance/page", None)
def instance_page(identity: Identity, query: InstanceQuery) -> Page[InstanceView]:
    """Lists the approvals that I started or was asked in. With `agent:process:query`, the tenant's."""
    wanted = {
        "process__key__iexact": query.process_key,
        "status": query.status,
        "execution_id": query.execution_id,
        "process__form_code__iexact": query.form_code,
        "data_id": query.data_id,
    }
    rows = instances.visible(identity).filter(**{key: value for key, value in wanted.items() if value})
    if query.form_code:
        rows = rows.exclude(data_id=None)
    found = Page[Any].of(rows.prefetch_related("tasks", "form", "table"), query)
    return Page[InstanceView](list=InstanceView.all_of(identity, found.list), total=found.total)


@router.get("instance/get", None)
def instance_get(identity: Identity, query: ById) -> InstanceView:
    """Gives one approval, with every task and decision."""
    instance = find(instances.visible(identity), "APPROVAL_NOT_FOUND", id=query.id)
    return InstanceView.all_of(identity, [instance])[0]
