"""Approvals for the rows of a form. They start and are cancelled in the row's own transaction."""

from typing import Any

from django.db.models.functions import Lower
from django.dispatch import receiver
from django.utils.translation import gettext as _

from tools.approvals import instances, processes
from tools.approvals.models import Instance
from tools.records.models import Form
from tools.records.signals import FormEvent, row_changed


@receiver(row_changed)
def follow_row(event: FormEvent, **_signal: Any) -> None:
    if event.event_type == "create":
        _start(event)
    elif event.event_type == "delete":
        _cancel(event)


def _start(event: FormEvent) -> None:
    bound = processes.latest(event.identity.tenant_id).filter(form_code__iexact=event.form_code)
    for key, version in bound.values_list("key", "version"):
        instances.start(event.identity, key, event.data, version=version, data_id=event.data_id)


def _cancel(event: FormEvent) -> None:
    tenant_id = event.identity.tenant_id
    # The row may have been added through another form over the same table.
    forms = Form.rows.of(tenant_id).filter(table__forms__key=event.form_code.lower()).values("key")
    running = Instance.rows.of(tenant_id).filter(data_id=event.data_id, status=Instance.Status.RUNNING)
    of_this_row = running.alias(form=Lower("process__form_code")).filter(form__in=forms)
    for instance_id in of_this_row.order_by("pk").values_list("pk", flat=True):
        instances.cancel(tenant_id, instance_id, _("Its row was deleted."))
