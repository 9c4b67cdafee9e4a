"""Starts a trigger's run in its publisher's name, or records why it could not."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform.db.errors import is_transient
from agent_platform.errors import PlatformError
from agent_platform.hashing import key_hash
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity
from workflows.engine import lifecycle, skips
from workflows.engine.lifecycle import Admission
from workflows.models import Definition, Execution
from workflows.triggers import arming
from workflows.triggers.base import Trigger

logger = logging.getLogger(__name__)

DeliveryKey = str | float | None


def fire(
    kind: type[Trigger],
    tenant_id: int,
    key: str,
    payload: Any,
    *,
    delivery_key: DeliveryKey = None,
    cause_depth: int | None = None,
) -> list[Execution]:
    """Start each of a tenant's workflows that listens for this key, as `deliver` does. Return the runs."""
    runs = []
    for definition in kind.listeners(tenant_id, key):
        if trigger := arming.trigger_of(definition):
            runs.append(
                deliver(definition, trigger, payload, delivery_key=delivery_key, cause_depth=cause_depth)
            )
    return [run for run in runs if run]


def deliver(
    definition: Definition,
    trigger: Trigger,
    payload: Any,
    *,
    delivery_key: DeliveryKey = None,
    cause_depth: int | None = None,
    after_last_run: bool = False,
) -> Execution | None:
    """Start one armed version with a payload, and return the run. Return None if none starts.

    The run is created in the caller's transaction, if there is one, and a failure to start is recorded as a
    skip and leaves that transaction standing. A `delivery_key` that the workflow has had gives its first run.
    Where a run caused the delivery, `cause_depth` is its `trigger_depth`, which bounds chains of runs.
    With `after_last_run`, the run is queued until the trigger's earlier runs are no longer at work.
    """
    admission = Admission.AFTER_LAST_RUN if after_last_run else Admission.AFTER_COMMIT
    request_key = request_key_for(definition, trigger, delivery_key)
    with skipping_on_error(definition):
        try:
            with transaction.atomic():
                if trigger.accepts(payload):
                    given = {trigger.input_var: payload}
                    return start(
                        definition,
                        trigger,
                        given,
                        request_key=request_key,
                        cause_depth=cause_depth,
                        admission=admission,
                    )
        except PlatformError:
            # A repeat has lost nothing, even if a new delivery could not start now.
            if first := lifecycle.started_by(definition.tenant_id, request_key):
                return first
            raise
    return None


def request_key_for(definition: Definition, trigger: Trigger, delivery_key: DeliveryKey) -> str | None:
    """Return the key that lets a delivery start a workflow once, whichever version is effective."""
    if delivery_key in (None, ""):
        return None
    return key_hash(trigger.short_name(), definition.tenant_id, definition.code, delivery_key)


def start(
    definition: Definition,
    trigger: Trigger,
    given: dict[str, Any],
    *,
    request_key: str | None = None,
    cause_depth: int | None = None,
    admission: Admission = Admission.NOW,
) -> Execution:
    """Start a run as the version's publisher, with these variables, or raise the reason why not."""
    if not trigger.headless:
        raise TypeError(f"{trigger.type_name} is not headless, so its runs must be started as a person.")
    identity, depth = publisher(definition, trigger), (cause_depth or 0) + 1
    if cause_depth is not None and depth > settings.AGENT_MAX_TRIGGER_DEPTH:
        raise PlatformError(
            "LIMIT_EXCEEDED",
            _(
                "A chain of runs that start each other has reached the limit of %(limit)d. "
                "Add a condition that ends it."
            )
            % {"limit": settings.AGENT_MAX_TRIGGER_DEPTH},
        )
    return lifecycle.start(
        identity, definition, given, request_key=request_key, headless=True, depth=depth, admission=admission
    )


def publisher(definition: Definition, trigger: Trigger) -> Identity:
    """Return the identity that the trigger's runs go as, or raise the reason why they may not go."""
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
    trigger.authorize(identity)
    return identity


@contextmanager
def skipping_on_error(definition: Definition) -> Iterator[None]:
    """Record an error in the block as a skip, and suppress it. A transient database error is raised."""
    try:
        yield
    except PlatformError as error:
        skips.record(definition, error.message, routine=isinstance(error, skips.Skipped))
    except Exception as error:
        if is_transient(error):
            raise  # The database may have given up the whole transaction.
        logger.exception("The trigger of %s could not start a run.", definition)
        skip(definition, _("The server met a fault of its own. Its log has the details."))


def skip(definition: Definition, reason: str) -> None:
    """Record on the definition why its trigger started no run, and have its owners told."""
    skips.record(definition, reason)
