"""Starting a run in its publisher's name, or recording why that couldn't be done."""

import logging
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform import clock, surrogates
from agent_platform.db.errors import is_transient
from agent_platform.errors import PlatformError
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity
from tools.changes import Rehearsal
from tools.records.forms import published
from workflows import signals
from workflows.dsl.triggers import FormEventTrigger, Trigger
from workflows.engine import lifecycle
from workflows.models import Definition, Execution

logger = logging.getLogger(__name__)


def publisher(definition: Definition, trigger: Trigger) -> Identity:
    """Whom the trigger's runs go as, if they may go at all."""
    try:
        identity = admit(definition.publisher_id, definition.tenant_id)
    except PlatformError as error:
        if error.code == "AGENT_DISABLED":
            raise
        message = _(
            "Its publisher is no longer an active member. Activate the account, or have another member "
            "disable this version and publish it again."
        )
        raise PlatformError(error.code, message, status=error.status) from None
    if isinstance(trigger, FormEventTrigger):
        identity.require(form_permission(identity, trigger))
    return identity


def form_permission(identity: Identity, trigger: FormEventTrigger) -> str:
    """What it takes to read the trigger's form, which must be published."""
    return published.find(Rehearsal(identity), trigger.form_code).permission("query")


def start(
    definition: Definition,
    trigger: Trigger,
    given: dict[str, Any],
    *,
    request_key: str | None = None,
    depth: int = 1,
) -> Execution:
    identity = publisher(definition, trigger)
    if isinstance(trigger, FormEventTrigger) and depth > settings.AGENT_MAX_TRIGGER_DEPTH:
        raise PlatformError(
            "LIMIT_EXCEEDED",
            _(
                "A chain of runs that start each other has reached the limit of %(limit)d. "
                "Add a condition that ends it."
            )
            % {"limit": settings.AGENT_MAX_TRIGGER_DEPTH},
        )
    return lifecycle.start(identity, definition, given, request_key=request_key, headless=True, depth=depth)


def start_or_skip(
    definition: Definition, trigger: Trigger, payload: Any, *, request_key: str | None = None, depth: int = 1
) -> None:
    """Within the transaction of the run's cause, which stands whether or not the run can start."""
    try:
        with transaction.atomic():
            start(definition, trigger, {trigger.input_var: payload}, request_key=request_key, depth=depth)
    except PlatformError as error:
        skip(definition, error.message)
    except Exception as error:
        if is_transient(error):
            raise  # The database may have given up the whole transaction.
        logger.exception("The trigger of %s could not start a run.", definition)
        skip(definition, _("The server met a fault of its own. Its log has the details."))


def skip(definition: Definition, reason: str) -> None:
    # After the commit: within it, writers of a form's rows would queue or deadlock on the definition's row.
    @transaction.atomic
    def record() -> None:
        row = Definition.rows.of(definition.tenant_id).filter(pk=definition.pk)
        if row.update(trigger_skip_time=clock.now(), trigger_skip_reason=reason):
            signals.trigger_skipped.send(Definition, definition=definition, reason=reason)

    reason = surrogates.escape(reason)
    transaction.on_commit(record, robust=True)
