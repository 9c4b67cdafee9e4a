"""Start, restart and cancel the approvals of a form's rows, in the transaction that writes the row."""

from typing import Any

from django.db.models import OuterRef, QuerySet
from django.db.models.functions import Lower
from django.dispatch import receiver

from tools.approvals import instances, processes, subjects
from tools.approvals.models import Instance, Process
from tools.records.models import Form
from tools.records.rows.fields import without_stamps
from tools.records.signals import FormEvent, followers, row_changed


@receiver(row_changed)
def follow_row(event: FormEvent, **_signal: Any) -> None:
    if _over_table in event.idle_followers:
        return
    if event.restored:
        _start_again(event)
    elif event.event_type == "create":
        _start(event)
    else:
        for instance_id in _latest_ids(event):
            instances.follow_row(event.identity.tenant_id, instance_id, event.identity.username, event.edited)


def _start(event: FormEvent) -> None:
    tenant_id, form_key, shown = event.identity.tenant_id, event.form_code.lower(), without_stamps(event.data)
    for key, version in processes.on_form(tenant_id, form_key):
        form = Form.rows.of(tenant_id).get(key=form_key)
        instances.start(event.identity, key, shown, version=version, form=form, data_id=event.data_id)


def _over_table(tenant_id: int, form_key: str) -> QuerySet[Process]:
    """Find the processes that were ever bound to a form over this one's table."""
    # The table is read off the enclosing query's form. MariaDB plans joins more slowly than it writes.
    forms = Form.rows.of(tenant_id).filter(table=OuterRef(OuterRef("table"))).values("key")
    return Process.rows.of(tenant_id).alias(form=Lower("form_code")).filter(form__in=forms)


followers.append(_over_table)


def _start_again(event: FormEvent) -> None:
    """Restart the approvals that the deletion cancelled. One that had been decided stands."""
    for last in Instance.rows.of(event.identity.tenant_id).filter(pk__in=_latest_ids(event)).order_by("pk"):
        if last.status == Instance.Status.CANCELLED and (row := subjects.read(last)):
            instances.start_again(last, last.process, row, event.identity.username)


def _latest_ids(event: FormEvent) -> list[int]:
    # The row may have been added through another form over the same table.
    with_its_id = Instance.rows.of(event.identity.tenant_id).filter(data_id=event.data_id)
    return subjects.latest_ids(with_its_id.filter(form__table__forms__key=event.form_code.lower()))
