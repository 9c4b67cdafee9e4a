"""Operations on stored definitions, shared by the API, the admin and the command line."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Max, Q, QuerySet
from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.errors import PlatformError, listing
from agent_platform.guards import jsontext
from agent_platform.hashing import key_hash
from agent_platform.resources import protection
from agent_platform.resources.used_by import used_by
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import find
from tools.catalog import Catalog
from workflows import signals
from workflows.analysis import versions
from workflows.definitions import dependants, validator
from workflows.dsl.fields import CODE
from workflows.dsl.reader import read
from workflows.engine import concurrency_upkeep, lifecycle
from workflows.interpreter.entries import ENDED
from workflows.models import Bundle, Definition, Execution, Pin
from workflows.triggers import arming, secret_rotation, secrets

Status = Definition.Status

QUERY, CREATE, UPDATE = "agent:workflow:query", "agent:workflow:create", "agent:workflow:update"
DELETE, PUBLISH = "agent:workflow:delete", "agent:workflow:publish"


def get(identity: Identity, definition_id: int) -> Definition:
    return find(Definition.rows.of(identity.tenant_id), "WORKFLOW_DEF_NOT_FOUND", id=definition_id)


def versions_of(identity: Identity, code: str) -> QuerySet[Definition]:
    """Return the versions of a code, the newest first."""
    rows = Definition.rows.of(identity.tenant_id).order_by("-version")
    return rows.filter(code=code) if re.fullmatch(CODE, code) else rows.none()


def effective(tenant_id: int, code: str) -> Definition | None:
    """Return a code's effective version: the primary one, or else the highest published one."""
    return versions.published(tenant_id, code).first()


def all_effective(tenant_id: int) -> QuerySet[Definition]:
    """Return the effective version of each code that has one."""
    rows = Definition.rows.of(tenant_id)
    return rows.filter(pk__in=effective_ids(tenant_id, rows.values_list("code", flat=True)))


def effective_ids(tenant_id: int, codes: Iterable[str]) -> set[int]:
    published = Definition.rows.of(tenant_id).filter(code__in=set(codes), status=Status.PUBLISHED)
    return set(dict(published.order_by("primary_flag", "version").values_list("code", "pk")).values())


@transaction.atomic
def create(
    identity: Identity,
    dsl: Any,
    *,
    code: str | None = None,
    name: str | None = None,
    description: str | None = None,
    source: str = Definition.Source.MANUAL,
    idempotency_key: str | None = None,
) -> Definition:
    """Save a draft, which may be unfinished, as its code's next version, and return it.

    A repeated `idempotency_key` returns the draft that it first created.
    """
    request_key = key_hash("draft", identity.user_id, idempotency_key) if idempotency_key else None
    if first := _created_by(identity, request_key):
        return first
    dsl = validator.accept(dsl)
    code = _checked_code(code or dsl.get("id"))
    draft = Definition(
        tenant_id=identity.tenant_id, code=code, name=code, owner_id=identity.user_id, source=source
    )
    draft.request_key = request_key
    _fill(draft, dsl, name, description)
    siblings = Definition.rows.of(identity.tenant_id).filter(code=code)
    while True:
        draft.version = (siblings.aggregate(last=Max("version"))["last"] or 0) + 1
        try:
            with transaction.atomic():
                draft.save(force_insert=True)
        except IntegrityError:
            if first := _created_by(identity, request_key):
                return first
            if not siblings.filter(version=draft.version).exists():
                raise
        else:
            return draft


@transaction.atomic
def update(
    identity: Identity,
    definition_id: int,
    *,
    dsl: Any = None,
    name: str | None = None,
    description: str | None = None,
    revision: int | None = None,
) -> Definition:
    draft = _locked(identity, definition_id)
    if draft.status != Status.DRAFT:
        raise _state_invalid(
            _("%(name)s is no longer a draft. Roll it back into a new draft, and edit that."), draft
        )
    if revision not in (None, draft.revision):
        raise PlatformError(
            "WORKFLOW_DEF_REVISION_CONFLICT",
            _(
                "Someone has saved revision %(now)d since you opened revision %(yours)d. "
                "Merge with theirs and save again."
            )
            % {"now": draft.revision, "yours": revision},
            status=409,
            data={"revision": draft.revision},
        )
    _fill(draft, draft.dsl if dsl is None else validator.accept(dsl), name, description)
    draft.revision += 1
    draft.save()
    signals.definition_edited.send(Definition, definition=draft)
    return draft


def verdict(identity: Identity, definition: Definition) -> validator.Report:
    """Validate a stored definition as publishing would, and return the report."""
    return validator.validate(identity, definition.dsl, definition.code, definition.version)


def publish(identity: Identity, definition_id: int, plan_hash: str | None = None) -> Definition:
    """Publish a version if it passes validation, and return it. Publishing again changes nothing."""
    with publishing(identity, get(identity, definition_id), plan_hash) as definition:
        return definition


@contextmanager
def publishing(identity: Identity, seen: Definition, plan_hash: str | None) -> Iterator[Definition]:
    """Publish as `publish` does, and yield within its transaction and its lock on the code's versions."""
    while True:
        judged, report = get(identity, seen.pk), None
        if judged.status == Status.DISABLED != seen.status:
            raise _state_invalid(_("%(name)s has just been disabled, so it was not published."), judged)
        if judged.status != Status.PUBLISHED:
            # A dry run may take seconds, so no lock is held for it. After an edit meanwhile, it is repeated.
            needs = dependants.distinct_references(read(judged.dsl)[0], Catalog(identity.tenant_id))
            contracts = protection.contracts_of(identity.tenant_id, needs)
            report = verdict(identity, judged)
            report.preview.plan.check(plan_hash)
            report.require_passed()
        elif plan_hash:
            validator.preview_saved(identity, judged).plan.check(plan_hash)
        with transaction.atomic():
            definition = _locked(identity, seen.pk)
            if (definition.digest, definition.status) != (judged.digest, judged.status):
                continue
            if report:
                # A deletion or an edit has either been seen by the verdict, or will see this version.
                protection.lock_dependencies(identity.tenant_id)
                if contracts != protection.contracts_of(identity.tenant_id, needs):
                    continue
                bundle = versions.bundle(identity.tenant_id, report.graph)
                if (bundle.digest if bundle else "") != report.preview.plan.bundle:
                    continue
                definition.status, definition.publisher_id = Status.PUBLISHED, identity.user_id
                definition.bundle = bundle
                arming.fill_columns(definition)  # The draft may be older than its trigger's plug-in.
                with _keeping_callers(identity, definition):
                    definition.save()
                signals.definition_published.send(Definition, definition=_rearmed(definition))
            yield definition
            return


@transaction.atomic
def set_primary(identity: Identity, definition_id: int) -> Definition:
    definition = _locked(identity, definition_id)
    if definition.status != Status.PUBLISHED:
        raise _state_invalid(
            _("%(name)s is not published. Publish it, and then make it primary."), definition
        )
    with _keeping_callers(identity, definition):
        versions_of(identity, definition.code).filter(primary_flag=True).update(primary_flag=False)
        definition.primary_flag = True
        definition.save(update_fields=["primary_flag", "update_time"])
    return _rearmed(definition)


@transaction.atomic
def disable(identity: Identity, definition_id: int) -> Definition:
    definition = _locked(identity, definition_id)
    if definition.status == Status.DRAFT:
        raise _state_invalid(
            _("%(name)s is a draft, which doesn't run. Delete it if it isn't wanted."), definition
        )
    definition.status, definition.primary_flag = Status.DISABLED, False
    with _keeping_callers(identity, definition):
        definition.save(update_fields=["status", "primary_flag", "update_time"])
    return _rearmed(definition)


def rollback(identity: Identity, definition_id: int, idempotency_key: str | None = None) -> Definition:
    """Return a new draft that copies this version. A webhook secret that was replaced stays replaced."""
    old = get(identity, definition_id)
    dsl = secret_rotation.dsl_with_secret_in_force(old)
    return create(
        identity,
        dsl,
        code=old.code,
        name=old.name,
        description=old.description,
        source=old.source,
        idempotency_key=idempotency_key,
    )


@transaction.atomic
def delete(identity: Identity, definition_ids: Iterable[int]) -> None:
    """Delete these versions, or none of them if one is published, has run or is pinned."""
    for definition_id in sorted(set(definition_ids)):
        definition = _locked(identity, definition_id)
        if definition.status == Status.PUBLISHED:
            raise _state_invalid(_("%(name)s is published. Disable it first."), definition)
        if definition.executions.exists():
            raise _state_invalid(
                _("%(name)s has run. Force-delete removes it with its executions."), definition
            )
        if users := _pinned_by(definition):
            raise PlatformError(
                "WORKFLOW_DEF_STATE_INVALID",
                _(
                    "%(name)s is pinned as a sub-workflow by %(users)s. "
                    "Force-delete removes it, if no published "
                    "workflow needs it."
                )
                % {"name": definition, "users": listing(users)},
                status=409,
                data=used_by(identity, "workflows", definition.pk).as_json(),
            )
        _remove(definition)


def force_delete(identity: Identity, definition_id: int) -> None:
    """Cancel a version's executions, and delete it with them and their steps."""
    with transaction.atomic():
        definition = _locked(identity, definition_id)
        if definition.status == Status.PUBLISHED:
            disable(identity, definition_id)
        protection.check_deletable(identity, [definition])
    executions = (
        Execution.rows.of(identity.tenant_id).filter(definition=definition).defer("variable_snapshot")
    )
    for execution in executions.exclude(status__in=[status.value for status in ENDED]).filter(
        cancelled=False
    ):
        with suppress(PlatformError):  # It has ended meanwhile, or is being undone.
            lifecycle.cancel(identity, execution)
    while lifecycle.remove(executions):
        pass
    with transaction.atomic():
        definition = _locked(identity, definition_id)
        lifecycle.remove(executions)
        _remove(definition)


@contextmanager
def _keeping_callers(identity: Identity, definition: Definition) -> Iterator[None]:
    """Refuse a change of the code's effective version if it breaks a workflow that calls the code."""
    edit = None
    if before := effective(identity.tenant_id, definition.code):
        # Read again, as the caller may have changed `definition` in memory.
        edit = protection.Edit(identity, [before, get(identity, definition.pk)], definition.code)
    yield
    if edit:
        edit.check()


def _created_by(identity: Identity, request_key: str | None) -> Definition | None:
    if not request_key:
        return None
    return Definition.rows.of(identity.tenant_id).filter(request_key=request_key).first()


def _rearmed(definition: Definition) -> Definition:
    arming.rearm(definition.tenant_id, definition.code)
    concurrency_upkeep.versions_changed(definition.tenant_id, definition.code)
    definition.refresh_from_db()
    return definition


def _remove(definition: Definition) -> None:
    definition.delete()
    secrets.drop_unused(definition)
    arming.rearm(definition.tenant_id, definition.code)
    if definition.bundle_id:
        unused = Bundle.rows.of(definition.tenant_id).filter(parents=None, executions=None)
        unused.filter(pk=definition.bundle_id).delete()


def _pinned_by(definition: Definition) -> set[str]:
    """Return the codes of the workflows that run this very version, and not whichever is effective."""
    pinned = Pin.rows.of(definition.tenant_id).filter(definition=definition)
    by_version = pinned.filter(reference__contains="@").values("bundle")
    parents = Definition.rows.of(definition.tenant_id).filter(
        Q(bundle__in=by_version) | Q(bundle__in=pinned.values("bundle"), trigger_type__gt="")
    )
    runs = Execution.rows.of(definition.tenant_id).filter(bundle__in=pinned.values("bundle"))
    return {*parents.values_list("code", flat=True), *runs.values_list("workflow_code", flat=True).distinct()}


def _locked(identity: Identity, definition_id: int) -> Definition:
    """Lock all of a code's versions, which together decide the effective one, and return this version."""
    code = get(identity, definition_id).code
    list(versions_of(identity, code).select_for_update().values_list("pk"))
    return get(identity, definition_id)


def _fill(draft: Definition, dsl: dict[str, Any], name: str | None, description: str | None) -> None:
    """Put the DSL in a draft. A name or description that isn't given follows the DSL's, if that changed."""
    for field, given in ("name", name), ("description", description):
        if given is None and dsl.get(field) != (draft.dsl or {}).get(field):
            given = dsl.get(field)
        if isinstance(given, str) and (given or field == "description"):
            setattr(draft, field, surrogates.escape(given))
    if len(draft.name) > 200:
        raise PlatformError("WORKFLOW_DSL_INVALID", _("name is longer than 200 characters. Shorten it."))
    draft.dsl = secrets.moved_to_store(draft.tenant_id, draft.code, dsl)
    draft.digest = sha256(jsontext.dumps(draft.dsl).encode()).hexdigest()
    arming.fill_columns(draft)


def _checked_code(code: Any) -> str:
    if isinstance(code, str) and re.fullmatch(CODE, code):
        return code
    raise PlatformError(
        "WORKFLOW_CODE_INVALID",
        _(
            "The workflow needs a code, as `code` or as the definition's `id`: a lower-case letter, "
            "then up to 62 lower-case letters, digits or _."
        ),
    )


def _state_invalid(message: str, definition: Definition) -> PlatformError:
    return PlatformError("WORKFLOW_DEF_STATE_INVALID", message % {"name": definition}, status=409)
