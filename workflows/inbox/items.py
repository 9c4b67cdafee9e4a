"""What a person's inbox lists: waits, approval tasks and notices, merged by the database."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F, Model, OuterRef, Prefetch, QuerySet, Subquery, Value
from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform.navigation import Link, Section
from agent_platform.tenancy.identity import Identity
from tools.approvals import instances
from tools.approvals.models import Task
from workflows import executions
from workflows.inbox import notices
from workflows.inbox.models import Answer, Notice
from workflows.interpreter.entries import Kind, WaitKind
from workflows.models import Step, Wait

ASKING = [WaitKind.CONFIRM.value, WaitKind.IN_DOUBT.value]
"""The waits that a person answers. An approval's wait is decided through its tasks."""

Item = Wait | Task | Notice


def sections(identity: Identity) -> list[Section]:
    count = waiting(identity).count()
    hint = _("Waiting for you") if count else _("Nothing waits for you")
    return [Section("", [Link(_("Inbox"), reverse("inbox:waiting"), "inbox", count, hint)])]


def open_waits(identity: Identity) -> QuerySet[Wait]:
    return executions.todo(identity).filter(kind__in=ASKING)


def waiting(identity: Identity) -> QuerySet[Any]:
    return _merged(notices.unread(identity), executions.todo_keys(identity), instances.todo(identity))


def merged(notices: QuerySet[Notice], waits: QuerySet[Wait], tasks: QuerySet[Task]) -> QuerySet[Any]:
    """Keys for `load`: the notices, which are few, and then the rest, newest first."""
    return _merged(notices, [waits.annotate(key=F("pk"), time=F("create_time"))], tasks)


def _merged(notices: QuerySet[Notice], waits: list[QuerySet[Any]], tasks: QuerySet[Task]) -> QuerySet[Any]:
    keys = _keys(notices, Notice, "update_time", rank=0).union(
        *(_labelled(part, Wait) for part in waits), _keys(tasks, Task, "create_time"), all=True
    )
    return keys.order_by("rank", "-time", "-key")


def decided(identity: Identity) -> QuerySet[Any]:
    """Keys for `load`, latest first."""
    answers = Answer.rows.of(identity.tenant_id).filter(user=identity.user_id)
    keys = _keys(answers, Wait, "create_time").union(
        _keys(instances.done(identity), Task, "end_time"), all=True
    )
    return keys.order_by("-time", "-key")


def _keys(rows: QuerySet[Any], model: type[Model], time: str, rank: int = 1) -> QuerySet[Any]:
    return _labelled(rows.annotate(key=F("pk"), time=F(time)), model, rank)


def _labelled(rows: QuerySet[Any], model: type[Model], rank: int = 1) -> QuerySet[Any]:
    labelled = rows.annotate(model=Value(model.__name__), rank=Value(rank))
    return labelled.order_by().values("model", "key", "time", "rank")


def load(tenant_id: int, keys: Sequence[dict[str, Any]]) -> list[Item]:
    """In the order of the keys, a model at a time. What has been deleted meanwhile is left out."""
    found: dict[tuple[str, int], Any] = {}
    for rows in waits(tenant_id), tasks(tenant_id), Notice.rows.of(tenant_id):
        name = rows.model.__name__
        for row in rows.filter(pk__in=[key["key"] for key in keys if key["model"] == name]):
            found[name, row.pk] = row
    return [item for key in keys if (item := found.get((key["model"], key["key"])))]


def waits(tenant_id: int) -> QuerySet[Wait]:
    """With all that a page shows of them. `closing` is the journal's record of the answer."""
    answers = Step.rows.of(tenant_id).filter(
        execution=OuterRef("execution"), seq=OuterRef("closed_seq"), kind=Kind.ANSWER.value
    )
    return (
        Wait.rows.of(tenant_id)
        .select_related("execution__definition", "execution__user")
        .defer("execution__variable_snapshot", "execution__pinned", "execution__definition__dsl")
        .annotate(closing=Subquery(answers.values("detail")))
    )


def tasks(tenant_id: int) -> QuerySet[Task]:
    """With all that a page shows of them."""
    rows = Task.rows.of(tenant_id)
    decisions = rows.filter(status__in=instances.DECIDED).order_by("end_time", "pk")
    return rows.select_related("instance__process").prefetch_related(
        Prefetch("instance__tasks", decisions, to_attr="decided_tasks")
    )


def run_of(item: Item) -> int | None:
    return item.instance.execution_id if isinstance(item, Task) else item.execution_id


def answer_to(wait: Wait) -> dict[str, Any]:
    """Empty for a wait that was withdrawn."""
    entry = Step.rows.of(wait.tenant_id).filter(
        execution=wait.execution_id, seq=wait.closed_seq or 0, kind=Kind.ANSWER.value
    )
    return (entry.values_list("detail", flat=True).first() or {}).get("answer", {})
