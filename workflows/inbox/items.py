"""Queries for the items of a person's inbox: waits, approval tasks and notices."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import F, Model, OuterRef, Prefetch, QuerySet, Subquery, Value
from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform.navigation import MAX_COUNTED, Link, Section
from agent_platform.tenancy.identity import Identity
from tools.approvals import instances
from tools.approvals.models import Task
from workflows.executions import operations as executions
from workflows.inbox import notices
from workflows.inbox.models import Answer, Notice
from workflows.interpreter.entries import EntryKind, WaitKind
from workflows.models import Step, Wait

ASKING = [WaitKind.CONFIRM.value, WaitKind.IN_DOUBT.value]
"""The waits that a person answers. An approval's wait is decided through its tasks."""

Item = Wait | Task | Notice


class Key(NamedTuple):
    model: str
    key: int
    time: datetime


class Keys:
    """Keys for `load`, from several queries: the notices, which are few, and then the rest, newest first.

    Each query is read from its own index, and only as far as the slice. A union would be sorted whole.
    """

    def __init__(self, *parts: QuerySet[Any]) -> None:
        self._parts = parts

    def __getitem__(self, wanted: slice) -> list[Key]:
        keys = [
            Key(*row)
            for part in self._parts
            for row in part.order_by("-time", "-key").values_list(*Key._fields)[: wanted.stop]
        ]
        keys.sort(key=lambda each: (each.model == Notice.__name__, each.time, each.key), reverse=True)
        return keys[wanted]

    def __len__(self) -> int:
        return sum(part.count() for part in self._parts)

    def count_up_to(self, limit: int) -> int:
        """Count the items up to `limit`, in one query, since every page shows this count."""
        parts = [part.order_by().values_list("key") for part in self._parts]
        if connection.features.supports_slicing_ordering_in_compound:
            parts = [part[:limit] for part in parts]  # MariaDB reads on past the union's own limit.
        return len(parts[0].union(*parts[1:], all=True)[:limit])


def sections(identity: Identity) -> list[Section]:
    count = waiting(identity).count_up_to(MAX_COUNTED + 1)
    hint = _("Waiting for you") if count else _("Nothing waits for you")
    return [Section("", [Link(_("Inbox"), reverse("inbox:waiting"), "inbox", count, hint)])]


def open_waits(identity: Identity) -> QuerySet[Wait]:
    return executions.todo(identity).filter(kind__in=ASKING)


def waiting(identity: Identity) -> Keys:
    return Keys(
        _keys(notices.unread(identity), Notice, "update_time"),
        *(part.annotate(model=Value(Wait.__name__)) for part in executions.todo_keys(identity)),
        _keys(instances.todo(identity), Task, "create_time"),
    )


def merged(notices: QuerySet[Notice], waits: QuerySet[Wait], tasks: QuerySet[Task]) -> Keys:
    return Keys(
        _keys(notices, Notice, "update_time"),
        _keys(waits, Wait, "create_time"),
        _keys(tasks, Task, "create_time"),
    )


def decided(identity: Identity) -> Keys:
    answers = Answer.rows.of(identity.tenant_id).filter(user=identity.user_id)
    return Keys(_keys(answers, Wait, "create_time"), _keys(instances.done(identity), Task, "end_time"))


def _keys(rows: QuerySet[Any], model: type[Model], time: str) -> QuerySet[Any]:
    return rows.annotate(model=Value(model.__name__), key=F("pk"), time=F(time))


def load(tenant_id: int, keys: Sequence[Key]) -> list[Item]:
    """Return the items in the order of their keys, with a query per model. Deleted ones are left out."""
    found: dict[tuple[str, int], Any] = {}
    for rows in waits(tenant_id), tasks(tenant_id), notices.with_runs(Notice.rows.of(tenant_id)):
        name = rows.model.__name__
        for row in rows.filter(pk__in=[each.key for each in keys if each.model == name]):
            found[name, row.pk] = row
    return [item for each in keys if (item := found.get((each.model, each.key)))]


def waits(tenant_id: int) -> QuerySet[Wait]:
    """Return the tenant's waits with all that a page shows. `closing` is the answer's journal detail."""
    answers = Step.rows.of(tenant_id).filter(
        execution=OuterRef("execution"), seq=OuterRef("closed_seq"), kind=EntryKind.ANSWER.value
    )
    return (
        Wait.rows.of(tenant_id)
        .select_related("execution__definition", "execution__user")
        .defer("execution__variable_snapshot", "execution__pinned", "execution__definition__dsl")
        .annotate(closing=Subquery(answers.values("detail")))
    )


def tasks(tenant_id: int) -> QuerySet[Task]:
    """Return the tenant's approval tasks with all that a page shows."""
    rows = Task.rows.of(tenant_id)
    decisions = rows.filter(status__in=instances.DECIDED).order_by("end_time", "pk")
    return rows.select_related("instance__process").prefetch_related(
        Prefetch("instance__tasks", decisions, to_attr="decided_tasks"),
        "instance__form__table",
        "instance__table",
    )


def run_of(item: Item) -> int | None:
    return item.instance.execution_id if isinstance(item, Task) else item.execution_id


def answer_to(wait: Wait) -> dict[str, Any]:
    """Return the journal's answer to a wait. It is empty if the wait is open or was withdrawn."""
    entry = Step.rows.of(wait.tenant_id).filter(
        execution=wait.execution_id, seq=wait.closed_seq or 0, kind=EntryKind.ANSWER.value
    )
    return (entry.values_list("detail", flat=True).first() or {}).get("answer", {})
