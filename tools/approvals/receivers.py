"""Approvals for the rows of a form. They start and are cancelled in the row's own transaction."""

from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.dispatch import receiver
from django.utils.translation import gettext as _

from agent_platform.db.prepared import prepared
from tools.approvals import instances, processes
from tools.approvals.models import Instance, Process
from tools.records.models import Form
from tools.records.signals import FormEvent, followers, row_changed


@receiver(row_changed)
def follow_row(event: FormEvent, **_signal: Any) -> None:
    if event.event_type == "create" and event.followed:
        _start(event)
    elif event.event_type == "delete":
        _cancel(event)


def _start(event: FormEvent) -> None:
    for key, version in _bound(event.identity.tenant_id, event.form_code.lower()):
        instances.start(event.identity, key, event.data, version=version, data_id=event.data_id)


@prepared
def _bound(tenant_id: int, form_key: str) -> QuerySet[Process, tuple[str, int]]:
    latest = processes.latest(tenant_id).alias(form=Lower("form_code"))
    return latest.filter(form=form_key).values_list("key", "version")


def _ever_bound(tenant_id: int, form_key: str) -> QuerySet[Process]:
    return Process.rows.of(tenant_id).alias(form=Lower("form_code")).filter(form=form_key)


followers.append(_ever_bound)


def _cancel(event: FormEvent) -> None:
    tenant_id = event.identity.tenant_id
    # The row may have been added through another form over the same table.
    forms = Form.rows.of(tenant_id).filter(table__forms__key=event.form_code.lower()).values("key")
    running = Instance.rows.of(tenant_id).filter(data_id=event.data_id, status=Instance.Status.RUNNING)
    of_this_row = running.alias(form=Lower("process__form_code")).filter(form__in=forms)
    for instance_id in of_this_row.order_by("pk").values_list("pk", flat=True):
        instances.cancel(tenant_id, instance_id, _("Its row was deleted."))
