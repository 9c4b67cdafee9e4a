"""The routes under `/agent/workflow/` from which a page builds its form for starting a run."""

from datetime import datetime
from typing import Any

from pydantic import Field

from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, Query, Reply
from agent_platform.tenancy.identity import Identity
from manifest.schemas import Manifest
from workflows.definitions import validator
from workflows.dsl.fields import CODE, Writes
from workflows.executions import operations as executions
from workflows.executions import run_forms
from workflows.executions.operations import RUN
from workflows.triggers import arming
from workflows.triggers.base import Trigger

router = Router("workflow")


class PayloadField(Reply):
    key: str
    """The key of the trigger's config that names the variable: `inputVar` or `headersVar`."""
    variable: str
    is_text: bool
    example: Any


class LastRun(Reply):
    id: int
    begin_time: datetime
    variables: dict[str, str]
    """By each field's key, where `execution/input` has its value. That version may have used other names."""


class PayloadForm(Reply):
    trigger_type: str
    fields: list[PayloadField]
    last_run: LastRun | None
    """The latest run that such a trigger started, if the caller may read it."""


def _payload_form(identity: Identity, code: str, trigger: Trigger | None) -> PayloadForm | None:
    if trigger is None or isinstance(trigger, arming.UnreadableTrigger):
        return None
    fields = [
        PayloadField(
            key=key,
            variable=variable,
            is_text=key == "inputVar" and run_forms.is_text(trigger),
            example=trigger.example_payload(identity) if key == "inputVar" else {},
        )
        for key, variable in trigger.marked(Writes)
    ]
    last_run = None
    run = run_forms.last_triggered(identity, code, trigger)
    if run and isinstance(its_trigger := arming.trigger_of(run.definition), type(trigger)):
        last_run = LastRun(id=run.pk, begin_time=run.begin_time, variables=dict(its_trigger.marked(Writes)))
    return PayloadForm(trigger_type=trigger.type_name, fields=fields, last_run=last_run)


class PayloadFormBody(Body):
    code: str = Field(pattern=f"^{CODE}$")
    trigger: dict[str, Any]
    """As in a definition, which need not be saved."""


@router.post("payload-form", None)
def payload_form(identity: Identity, body: PayloadFormBody) -> PayloadForm | None:
    """Describe the input that stands in for a trigger's payload. Null if the trigger cannot be read."""
    trigger = arming.trigger_from(validator.accept({"trigger": body.trigger})["trigger"])
    return _payload_form(identity, body.code, trigger)


class StartFormQuery(Query):
    code: str
    version: int | None = Field(None, ge=1, le=2**31 - 1)


class StartForm(Reply):
    version: int
    variables: list[Any]
    """The definition's `variables`, as they are written."""
    payload: PayloadForm | None
    manifest: Manifest


@router.get("start-form", RUN)
def start_form(identity: Identity, query: StartFormQuery) -> StartForm:
    """Return the inputs and the manifest of the effective version, or of the one named."""
    definition = executions.runnable(identity, query.code, query.version)
    return StartForm(
        version=definition.version,
        variables=definition.dsl.get("variables") or [],
        payload=_payload_form(identity, definition.code, arming.trigger_of(definition)),
        manifest=validator.preview_saved(identity, definition).manifest(),
    )
