"""A delivery, from its raw request to the run that it starts."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from workflows.dsl.triggers import WebhookTrigger
from workflows.engine import lifecycle
from workflows.engine.journal import key_hash
from workflows.models import Definition, Execution
from workflows.triggers import arming, limits, payloads, secrets, signatures, starting


@dataclass(frozen=True, slots=True)
class Accepted:
    execution: Execution
    respond_var: str | None


@dataclass(frozen=True, slots=True)
class Filtered:
    reason: str


def url_of(path: str) -> str:
    return f"{settings.AGENT_PUBLIC_URL}/agent/webhook/{path}"


def receive(request: HttpRequest, path: str) -> Accepted | Filtered:
    """An accepted delivery's run is committed by the time that this returns."""
    body = payloads.read_body(request)
    definition, trigger = _authenticate(request, path, body)
    limits.count_delivery(definition, trigger.rate_limit)
    payload = payloads.parse(request, body)
    delivery = _delivery_id(request, trigger, payload)
    request_key = key_hash("webhook", definition.tenant_id, definition.code, delivery) if delivery else None
    if first := lifecycle.started_by(definition.tenant_id, request_key):
        return Accepted(first, trigger.respond_var)
    given = {trigger.input_var: payload}
    if trigger.headers_var:
        given[trigger.headers_var] = payloads.headers_of(request)
    if reason := _unmet_filter(trigger, given):
        return Filtered(reason)
    try:
        execution = starting.start(definition, trigger, given, request_key=request_key)
    except PlatformError as error:
        starting.skip(definition, error.message)
        if error.status in (400, 413):  # The payload is at fault, which only the sender can mend.
            raise
        message = _("The workflow cannot start at present, and its owner can see why. Send it again later.")
        raise PlatformError("WORKFLOW_TRIGGER_SKIPPED", message, status=503) from None
    return Accepted(execution, trigger.respond_var)


def _authenticate(request: HttpRequest, path: str, body: bytes) -> tuple[Definition, WebhookTrigger]:
    """Refusals are counted after the check, so they never lock out a true sender at the same address."""
    definition, fault = arming.at_path(path), None
    if definition and isinstance(trigger := arming.trigger_of(definition), WebhookTrigger):
        try:
            key = secrets.key_of(definition.tenant_id, trigger)
            if signatures.verified(trigger.auth_type, key, request.headers, body):
                return definition, trigger
        except PlatformError as error:
            fault = error.message
    limits.count_refusal(request)
    if definition and fault:
        starting.skip(definition, fault)
    raise PlatformError(
        "WEBHOOK_UNAUTHORIZED",
        _("No webhook at this path accepts this request. Check the path, the secret and the sender's clock."),
        status=401,
    )


def _delivery_id(request: HttpRequest, trigger: WebhookTrigger, payload: Any) -> str | None:
    """The sender's own id comes first: where it is signed, an added header cannot make a replay look new."""
    match trigger.auth_type, payload:
        case "stripe", {"id": str(event_id)} if event_id:
            return event_id
    own = {"standard": "webhook-id", "github": "X-GitHub-Delivery"}.get(trigger.auth_type or "")
    names = filter(None, [own, "Idempotency-Key", "webhook-id", "X-GitHub-Delivery"])
    return next((value for name in names if (value := request.headers.get(name, "").strip())), None)


def _unmet_filter(trigger: WebhookTrigger, given: dict[str, Any]) -> str | None:
    for index, condition in enumerate(trigger.filter):
        reason = _("filter[%(index)d], on %(var)s, does not hold.") % {"index": index, "var": condition.var}
        try:
            if not condition.holds(given):
                return reason
        except PlatformError:
            # Senders post events of many shapes to one address, and the others lack the field.
            return reason + " " + _("The value is missing, or cannot be compared.")
    return None
