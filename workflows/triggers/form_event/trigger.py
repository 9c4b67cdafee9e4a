"""Starts the workflows that listen to a form, in the transaction that changes its row."""

from typing import Annotated, Any, ClassVar, Literal

from django.db.models import CharField, QuerySet, Value
from django.db.models.functions import Concat
from django.dispatch import receiver
from pydantic import Field

from agent_platform.hints import Hint
from agent_platform.resources import KINDS
from agent_platform.tenancy.identity import Identity
from tools.changes import Rehearsal
from tools.records.forms import published, specs
from tools.records.signals import FormEvent, followers, row_changed
from workflows.dsl.triggers import AnyCase, Trimmed
from workflows.models import Definition
from workflows.triggers import starting
from workflows.triggers.base import Look, Trigger, trigger_type


@trigger_type("trigger.form_event")
class FormEventTrigger(Trigger):
    """Starts a run when a row of a form is created, updated or deleted."""

    look = Look("Form event")
    payload_source = "TRIGGER_FORM_EVENT"
    mistaken_names = ("form", "row", "record", "event", "submit", "table")
    payload: ClassVar = {
        "properties": {
            "formCode": {"type": "string"},
            "eventType": {"type": "string"},
            "dataId": {"type": "integer"},
            "data": {"x-fields-from": "formCode"},
        }
    }
    key_shapes_payload = True
    planner_notes = (
        "{formCode, eventType, dataId, data: the row}. The form must be listed as published. A workflow "
        "that changes a row of that form may start itself again, so test first that there is something to "
        "do."
    )

    form_code: Annotated[
        str,
        Field(min_length=1, max_length=64),
        Trimmed,
        Hint("Form", "The form whose rows are watched.", names="forms", checked_by="V28"),
    ]
    event_type: Annotated[
        Literal["create", "update", "delete"],
        AnyCase,
        Hint(
            "When a row is",
            "The change that starts a run.",
            labels={"create": "Added", "update": "Changed", "delete": "Deleted"},
        ),
    ]

    @property
    def key(self) -> str:
        return self.key_of(self.form_code, self.event_type)

    @staticmethod
    def key_of(form_code: str, event_type: str) -> str:
        return f"{form_code.lower()}:{event_type}"

    def form_of_payload(self) -> str:
        return self.form_code

    def permission(self, identity: Identity) -> str:
        """Return the permission to read the form. Raise a PlatformError unless the form is published."""
        return published.find(Rehearsal(identity), self.form_code).permission("query")

    def authorize(self, publisher: Identity) -> None:
        publisher.require(self.permission(publisher))

    def example_payload(self, identity: Identity) -> Any:
        form = next(
            (each for each in KINDS["forms"].known_to(identity) if each.key == self.form_code.lower()), None
        )
        fields = [each.field for each in specs.parse(form.published or form.draft)] if form else []
        return _payload(self.form_code, self.event_type, None, dict.fromkeys(fields))


def _payload(form_code: str, event_type: str, data_id: int | None, data: dict[str, Any]) -> dict[str, Any]:
    return {"formCode": form_code, "eventType": event_type, "dataId": data_id, "data": data}


def _listening_to_form(tenant_id: int, form_key: str) -> QuerySet[Definition]:
    """Return the armed versions that listen for any change to a form, as a subquery of the form's."""
    endings = (FormEventTrigger.key_of("", event_type) for event_type in ("create", "update", "delete"))
    keys = [Concat(form_key, Value(ending), output_field=CharField()) for ending in endings]
    return Definition.rows.of(tenant_id).filter(trigger_armed=True, trigger_key__in=keys)


followers.append(_listening_to_form)


@receiver(row_changed)
def start_listeners(event: FormEvent, **_signal: Any) -> None:
    if _listening_to_form in event.idle_followers:
        return
    starting.fire(
        FormEventTrigger,
        event.identity.tenant_id,
        FormEventTrigger.key_of(event.form_code, event.event_type),
        _payload(event.form_code, event.event_type, event.data_id, event.data),
        cause_depth=event.depth,
    )
