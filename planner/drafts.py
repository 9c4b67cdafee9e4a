"""Reads, publishes and runs planned drafts, for the API, the assistant and the command line."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.api.schemas import Reply
from agent_platform.errors import PlatformError
from agent_platform.guards.moderation import Moderated
from agent_platform.hashing import key_hash
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity
from manifest.schemas import Manifest
from planner import permissions
from planner.models import Adoption
from workflows.analysis import plans, versions
from workflows.api.definitions import DefinitionStatus
from workflows.api.validation import Findings
from workflows.definitions import operations as definitions
from workflows.definitions import validator
from workflows.definitions.operations import Status
from workflows.dsl.inputs import initial_state
from workflows.engine import lifecycle
from workflows.executions import operations as executions
from workflows.models import Definition, Execution, Step
from workflows.triggers import arming


class DraftIdentity(Reply):
    def_id: int
    code: str
    version: int
    name: Moderated
    status: DefinitionStatus


class Draft(Findings, DraftIdentity):
    summary: Moderated
    """The model's description of the workflow. The manifest is the platform's own account."""
    dsl: dict[str, Any]
    trigger_type: str | None
    """The trigger's type. A draft that has one is meant to be published, and then starts by itself."""
    rounds: int
    """The number of rounds that the model needed; 0 for a version that wasn't planned."""
    manifest: Manifest
    execution_id: int | None
    """The run that confirming it started."""


def describe(identity: Identity, def_id: int) -> Draft:
    """Return a draft with its current findings and manifest. A published version is not validated again."""
    definition = permissions.readable(identity, def_id)
    if definition.status == Status.PUBLISHED:
        report = validator.Report(validator.preview_saved(identity, definition), [], [])
    else:
        report = definitions.verdict(identity, definition)
    if trigger := arming.trigger_of(definition):
        report = replace(report, warnings=[*trigger.reminders(identity.tenant_id), *report.warnings])
    findings, manifest, execution = report.as_json(), report.manifest(), _confirmed(definition)
    adoptions = Adoption.rows.of(identity.tenant_id).filter(definition=definition)
    return Draft.model_validate(
        {
            **vars(definition),
            **findings,
            "def_id": definition.pk,
            "summary": definition.description or str(manifest.headline),
            "trigger_type": definition.trigger_type or None,
            "rounds": adoptions.values_list("rounds", flat=True).first() or 0,
            "manifest": manifest,
            "execution_id": execution and execution.pk,
        }
    )


def version_with(identity: Identity, code: str, plan_hash: str) -> Definition:
    """Return the newest version of this code whose manifest has this hash."""
    versions = definitions.versions_of(identity, code)
    if (newest := versions.first()) is None:
        message = _("There is no workflow %(name)s.") % {"name": surrogates.escape(code[:100])}
        raise PlatformError("WORKFLOW_DEF_NOT_FOUND", message, status=404)
    known = versions & permissions.visible(identity)
    if not known.exists():
        permissions.readable(identity, newest.pk)
    for version in known.iterator(chunk_size=10):
        if validator.preview_saved(identity, version).plan.hash == plan_hash:
            return version
    raise plans.changed()


def publish(identity: Identity, def_id: int, plan_hash: str) -> Definition:
    """Validate and publish a draft, and make it the primary version of its code."""
    draft = permissions.readable(identity, def_id)
    _require_hash(plan_hash)
    permissions.check_publishing(identity, draft)
    with definitions.publishing(identity, draft, plan_hash) as definition:
        return _made_primary(identity, definition)


def confirm(
    identity: Identity, def_id: int, plan_hash: str, given: dict[str, Any] | None = None
) -> Execution:
    """Publish and run exactly this version, or do neither. Confirming it again gives the same execution."""
    draft, given = permissions.readable(identity, def_id), given or {}
    _require_hash(plan_hash)
    try:
        execution = _confirmed(draft) or _publish_and_start(identity, draft, plan_hash, given)
    except PlatformError:
        # After a double click, the first run may have created what the second's dry run finds taken.
        if (first := _confirmed(draft)) is None:
            raise
        execution = first
    if execution.user_id != identity.user_id or not _began_with(execution, given):
        message = _("%(name)s was confirmed already, by someone else or with another input, as run %(id)d.")
        raise PlatformError(
            "WORKFLOW_PLAN_ALREADY_CONFIRMED",
            message % {"name": draft, "id": execution.pk},
            status=409,
            data={"executionId": execution.pk},
        )
    return execution


@transaction.atomic
def run(
    identity: Identity,
    code: str,
    given: dict[str, Any],
    *,
    version: int | None = None,
    idempotency_key: str | None = None,
    plan_hash: str | None = None,
) -> Execution:
    """Start a run as `executions.run` does, but without `:run` if the member planned the workflow."""
    identity.require(permissions.USE)
    if not permissions.is_own(identity, executions.runnable(identity, code, version)):
        identity.require(executions.RUN)
    execution = executions.run(
        identity, code, given, version=version, idempotency_key=idempotency_key, plan_hash=plan_hash
    )
    permissions.check_running(identity, execution)
    return execution


def _publish_and_start(
    identity: Identity, draft: Definition, plan_hash: str, given: dict[str, Any]
) -> Execution:
    admitted, publishes = admit(identity.user_id, identity.tenant_id), draft.status != Status.PUBLISHED
    if publishes:
        permissions.check_publishing(identity, draft)
    with definitions.publishing(identity, draft, plan_hash) as definition:
        if publishes:
            _made_primary(identity, definition)
        execution = lifecycle.start(admitted, definition, given, request_key=_key(draft), plan_hash=plan_hash)
        permissions.check_running(identity, execution)
        return execution


def _made_primary(identity: Identity, definition: Definition) -> Definition:
    # Check again, now that the code's versions are locked.
    permissions.check_publishing(identity, definition)
    return definitions.set_primary(identity, definition.pk)


def _key(definition: Definition) -> str:
    return key_hash("confirm", definition.pk)


def _confirmed(definition: Definition) -> Execution | None:
    return lifecycle.started_by(definition.tenant_id, _key(definition))


def _began_with(execution: Execution, given: dict[str, Any]) -> bool:
    state = Step.of(execution).order_by("seq").values_list("writes", flat=True).first()
    return bool(state == initial_state(versions.graph_of(execution.definition), given))


def _require_hash(plan_hash: str) -> None:
    if not plan_hash:
        message = _("Read the draft's manifest, and send that manifest's planHash.")
        raise PlatformError("PLAN_HASH_REQUIRED", message, status=428)
