"""Takes a delivery from its raw request to the run that it starts."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NoReturn

from django.conf import settings
from django.http import HttpRequest
from django.utils import translation
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.api import callers
from agent_platform.db.errors import is_transient
from agent_platform.errors import PlatformError
from workflows.dsl import conditions, paths
from workflows.engine import lifecycle, skips
from workflows.models import Definition, Execution
from workflows.triggers import arming, starting
from workflows.triggers.webhook import addresses, payloads, rate_limits, raw_requests, senders, signatures
from workflows.triggers.webhook.trigger import WebhookTrigger

# Without its secret a webhook cannot tell senders from strangers, who must not be able to repeat the notice.
LOST_SECRET_REMINDER = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Accepted:
    execution: Execution
    respond_var: str | None


@dataclass(frozen=True, slots=True)
class Filtered:
    reason: str
    skipped: bool = False
    """It passed the filter, and the workflow's `concurrency` had no place for it."""


@dataclass(frozen=True, slots=True)
class _Delivery:
    """A request whose sender is proven."""

    request: HttpRequest
    body: raw_requests.RawBody
    definition: Definition
    trigger: WebhookTrigger

    def id(self, payload: Any = None) -> str | None:
        """Return the delivery's id, if it has one."""
        # The sender's own id comes first: where it is signed, no added header makes a replay look new.
        match self.trigger.auth_type, payload:
            case "stripe", {"id": str(event_id)} if event_id:
                return event_id
        own = {"standard": "webhook-id", "github": "X-GitHub-Delivery"}.get(self.trigger.auth_type or "")
        names = filter(None, [own, "Idempotency-Key", "webhook-id", "X-GitHub-Delivery"])
        return next((value for name in names if (value := self.request.headers.get(name, "").strip())), None)

    def report(self, cause: str, *, routine: bool = False) -> None:
        """Tell the owner that it starts no run. Some senders, such as GitHub, never send again."""
        if delivery_id := self.id():
            cause += " " + _("The delivery's id is %(id)s.") % {"id": delivery_id[:100]}
        skips.record(self.definition, cause, routine=routine)


def receive(request: HttpRequest, path: str) -> Accepted | Filtered:
    """Authenticate a request and start its run, which is committed by the time that this returns."""
    delivery = _authenticate(request, path)
    try:
        with callers.proven(request, senders.share_of(delivery.definition)):
            return _accept(delivery)
    except skips.Skipped as skip:
        delivery.report(skip.message, routine=True)
        return Filtered(skip.message, skipped=True)
    except PlatformError as error:
        delivery.report(error.message)
        if error.status in (400, 413, 415) or error.code.startswith("WEBHOOK_"):  # The sender's to mend.
            raise
        message = _("The workflow cannot start at present, and its owner can see why. Send it again later.")
        raise PlatformError("WORKFLOW_TRIGGER_SKIPPED", message, status=503) from None
    except Exception as error:
        if not is_transient(error):
            delivery.report(_("The server met a fault of its own. Its log has the details."))
        raise


def _authenticate(request: HttpRequest, path: str) -> _Delivery:
    """Verify the sender, or refuse. Refusals count after the check, so no true sender is locked out."""
    body = raw_requests.RawBody(request)
    definition = addresses.at_path(path) or addresses.last_at_path(path)
    if not (definition and isinstance(trigger := arming.trigger_of(definition), WebhookTrigger)):
        senders.forget(path)
        _refuse(request, body)
    key = _key_of(definition, trigger)
    senders.remember(path, definition, trigger.auth_type, key if definition.trigger_armed else b"")
    forms = body.signable() if key else ()
    if not any(signatures.verified(trigger.auth_type, key, request.headers, each) for each in forms):
        _refuse(request, body)
    delivery = _Delivery(request, body, definition, trigger)
    if not definition.trigger_armed:
        cause = _(
            "A delivery came to %(url)s, where %(name)s no longer listens. Publish a version with this "
            "path, or remove the webhook at its sender."
        )
        delivery.report(cause % {"url": addresses.url_of(path), "name": definition})
        _refuse(request, body)
    return delivery


def _key_of(definition: Definition, trigger: WebhookTrigger) -> bytes:
    """Return its key, or tell the owner why it has none and return an empty one."""
    try:
        # Not in the sender's language, or each language would make a new reason.
        with translation.override(settings.LANGUAGE_CODE):
            return trigger.verification_key(definition.tenant_id, definition.code)
    except PlatformError as error:
        told = definition.trigger_skip_time if definition.trigger_skip_reason == error.message else None
        if definition.trigger_armed and not (told and clock.now() - told < LOST_SECRET_REMINDER):
            starting.skip(definition, error.message)
        return b""


def _refuse(request: HttpRequest, body: raw_requests.RawBody) -> NoReturn:
    """Give the one answer that says nothing of which paths exist."""
    body.check_size()
    rate_limits.count_refusal(request)
    raise PlatformError(
        "WEBHOOK_UNAUTHORIZED",
        _("No webhook at this path accepts this request. Check the path, the secret and the sender's clock."),
        status=401,
    )


def _accept(delivery: _Delivery) -> Accepted | Filtered:
    request, definition, trigger = delivery.request, delivery.definition, delivery.trigger
    from_github = trigger.auth_type == "github"
    if from_github and request.headers.get("X-GitHub-Event") == "ping":
        return Filtered(_("The webhook works. GitHub's ping starts no run."))
    rate_limits.count_delivery(definition, trigger.rate_limit)
    payload = (payloads.parse_from_github if from_github else payloads.parse)(request, delivery.body.content)
    request_key = starting.request_key_for(definition, trigger, delivery.id(payload))
    if first := lifecycle.started_by(definition.tenant_id, request_key):
        return Accepted(first, trigger.respond_var)
    given = {trigger.input_var: payload}
    if trigger.headers_var:
        given[trigger.headers_var] = raw_requests.headers_of(request)
    if reason := _unmet_filter(delivery, given):
        return Filtered(reason)
    return Accepted(starting.start(definition, trigger, given, request_key=request_key), trigger.respond_var)


def _unmet_filter(delivery: _Delivery, given: dict[str, Any]) -> str | None:
    """Say why the filter doesn't hold. Report a delivery that only a failed comparison keeps out."""
    undecided = None
    for index, condition in enumerate(delivery.trigger.filter):
        reason = _("filter[%(index)d], on %(var)s, does not hold.") % {"index": index, "var": condition.var}
        try:
            if not condition.holds(given):
                return reason
        except PlatformError as error:
            # Senders post events of many shapes to one address, and the others lack the field.
            if error.code != conditions.INVALID or paths.find(given, paths.parse(condition.var)) is None:
                return f"{reason} {_('The value is missing.')}"
            undecided = undecided or (reason, error.message)
    if undecided is None:
        return None
    reason, cause = undecided
    delivery.report(f"{reason} {cause}")
    return f"{reason} {_('The value cannot be compared.')}"
