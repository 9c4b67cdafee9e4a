"""Fills a database with suspended executions, by copying real ones within it."""

from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import Case, CharField, F, Max, QuerySet, Value, When
from django.db.models.functions import Cast, LPad

from agent_platform import clock
from workflows.models import Assignee, Execution, Step, Wait

DAYS = 10
SLICES = 100


def multiply(tenant_id: int, total: int) -> None:
    """Copy the executions up to `total`. They must be the only ones, with a wait each and ids from 1."""
    executions, waits = Execution.rows.of(tenant_id), Wait.rows.of(tenant_id)
    assignees = Assignee.rows.of(tenant_id)
    while (count := executions.count()) < total:
        more = min(count, total - count)
        assert executions.aggregate(last=Max("pk")) == waits.aggregate(last=Max("pk")) == {"last": count}
        new_id, its_run = F("pk") + count, F("execution") + count
        with transaction.atomic():
            _copy(executions.filter(pk__lte=more), id=new_id, key=_hex(new_id, 32))
            _copy(Step.rows.of(tenant_id).filter(execution__lte=more), execution=its_run)
            event_key = Case(When(key_hash="", then=Value("")), default=_hex(new_id, 64))
            _copy(waits.filter(pk__lte=more), id=new_id, execution=its_run, key_hash=event_key)
            _copy(assignees.filter(wait__lte=more), wait=F("wait") + count, execution=its_run)
    now, size = clock.now(), total // SLICES
    with transaction.atomic():
        for number in range(SLICES):
            moment = now - timedelta(days=DAYS * (1 - number / SLICES))
            ids = {"pk__gt": number * size, "pk__lte": (number + 1) * size}
            executions.filter(**ids).update(begin_time=moment)
            waits.filter(**ids).update(create_time=moment)
            assignees.filter(wait__gt=ids["pk__gt"], wait__lte=ids["pk__lte"]).update(open_since=moment)


def _copy(rows: QuerySet[Any], **changed: Any) -> None:
    meta, quote = rows.model._meta, connection.ops.quote_name
    fields = [field for field in meta.concrete_fields if field.name in changed or not field.primary_key]
    values = {f"new_{field.name}": changed.get(field.name, F(field.name)) for field in fields}
    select, params = rows.order_by("pk").values(**values).query.sql_with_params()
    columns = ", ".join(quote(field.column) for field in fields)
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {quote(meta.db_table)} ({columns}) {select}", params)


def _hex(number: Any, digits: int) -> LPad:
    return LPad(Cast(number, CharField()), digits, Value("0"))
