"""The routes under `/agent/workflow-def/` that save, list, publish and delete definitions."""

from datetime import datetime
from typing import Any, Literal, Self

from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, ById, Id, Page, PageQuery, Query, Reply
from agent_platform.db.collation import contains
from agent_platform.errors import PlatformError
from agent_platform.guards.moderation import Moderated
from agent_platform.stored_text import translated
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import find
from workflows.definitions import copying, json_roundtrip
from workflows.definitions import operations as definitions
from workflows.definitions.operations import CREATE, DELETE, PUBLISH, QUERY, UPDATE
from workflows.models import Definition

router = Router("workflow-def")

Dsl = dict[str, Any] | str
DefinitionStatus = Literal["DRAFT", "PUBLISHED", "DISABLED"]
Source = Literal["MANUAL", "AUTO"]


class DefinitionSummary(Reply):
    id: int
    code: str
    name: str
    description: str
    version: int
    revision: int
    status: DefinitionStatus
    primary_flag: bool
    effective: bool
    """True for the version that `run` takes, and whose trigger fires."""
    source: Source
    trigger_type: str | None
    trigger_key: str | None
    trigger_next_fire_at: datetime | None
    trigger_skip_count: int
    """The number of this version's starts that were skipped."""
    trigger_skip_time: datetime | None
    trigger_skip_reason: Moderated | None
    """Why the last one was."""
    owner_user_id: int | None
    create_time: datetime
    update_time: datetime

    @classmethod
    def of(cls, definition: Definition, effective: bool, **more: Any) -> Self:
        return cls.model_validate(
            {
                **vars(definition),
                "effective": effective,
                "trigger_type": definition.trigger_type or None,
                "trigger_key": definition.trigger_key or None,
                "trigger_skip_reason": translated(definition.trigger_skip_reason) or None,
                "owner_user_id": definition.owner_id,
                **more,
            }
        )


class DefinitionDetail(DefinitionSummary):
    dsl: dict[str, Any]


class EffectiveVersionReply(DefinitionSummary):
    """The version that was acted on, with the id and number of the one that is effective now."""

    effective_id: int | None
    effective_version: int | None


def _detail(definition: Definition) -> DefinitionDetail:
    effective = definitions.effective_ids(definition.tenant_id, [definition.code])
    return DefinitionDetail.of(definition, definition.pk in effective)


def _summaries(identity: Identity, rows: list[Definition]) -> list[DefinitionSummary]:
    effective = definitions.effective_ids(identity.tenant_id, (row.code for row in rows))
    return [DefinitionSummary.of(row, row.pk in effective) for row in rows]


def _with_effective_version(definition: Definition) -> EffectiveVersionReply:
    now = definitions.effective(definition.tenant_id, definition.code)
    return EffectiveVersionReply.of(
        definition, now == definition, effective_id=now and now.pk, effective_version=now and now.version
    )


class CreateDraftBody(Body):
    dsl: Dsl
    spelled_like: Id | None = None
    """The definition that a JavaScript client read `dsl` from. Its `1.0`s and key order are restored."""
    code: str | None = None
    name: str | None = None
    description: str | None = None
    idempotency_key: str | None = None
    """If the same user repeats the key, the first draft is returned."""


@router.post("create", CREATE)
def create(identity: Identity, body: CreateDraftBody) -> int:
    """Save a draft as the code's next version, and return its id. The draft may be unfinished."""
    dsl = _with_original_spelling(identity, body.dsl, body.spelled_like)
    return definitions.create(
        identity,
        dsl,
        code=body.code,
        name=body.name,
        description=body.description,
        idempotency_key=body.idempotency_key,
    ).pk


def _with_original_spelling(identity: Identity, dsl: Any, like: int | None) -> Any:
    if dsl is None or like is None:
        return dsl
    identity.require(QUERY)
    return json_roundtrip.spelled_like(identity, definitions.get(identity, like), dsl)


class UpdateDraftBody(Body):
    id: Id
    dsl: Dsl | None = None
    spelled_like: Id | None = None
    """As in `create`."""
    code: str | None = None
    """If given, it must be the draft's code, which cannot change."""
    name: str | None = None
    description: str | None = None
    revision: int | None = None
    """The revision that was edited. If another has been saved since, the reply is 409."""


@router.put("update", UPDATE)
def update(identity: Identity, body: UpdateDraftBody) -> DefinitionDetail:
    """Save a change to a draft."""
    if body.code not in (None, definitions.get(identity, body.id).code):
        raise PlatformError(
            "WORKFLOW_CODE_INVALID", _("A code cannot change. Copy the workflow to a new code.")
        )
    return _detail(
        definitions.update(
            identity,
            body.id,
            dsl=_with_original_spelling(identity, body.dsl, body.spelled_like),
            name=body.name,
            description=body.description,
            revision=body.revision,
        )
    )


@router.get("get", QUERY)
def get(identity: Identity, query: ById) -> DefinitionDetail:
    return _detail(definitions.get(identity, query.id))


@router.get("summary", QUERY)
def summary(identity: Identity, query: ById) -> DefinitionSummary:
    """Return a version without its DSL, for an editor that watches the revision and the status."""
    rows = Definition.rows.of(identity.tenant_id).defer("dsl")
    return _summaries(identity, [find(rows, "WORKFLOW_DEF_NOT_FOUND", id=query.id)])[0]


class DefinitionQuery(PageQuery):
    code: str | None = None
    name: str | None = None
    """Any part of the name or the code."""
    status: DefinitionStatus | None = None
    source: Source | None = None


@router.get("page", QUERY)
def page(identity: Identity, query: DefinitionQuery) -> Page[DefinitionSummary]:
    rows = Definition.rows.of(identity.tenant_id).defer("dsl")
    rows = rows.filter(
        **query.model_dump(include={"code", "status", "source"}, exclude_none=True, by_alias=False)
    )
    if query.name:
        rows = rows.filter(contains(query.name, "name", "code"))
    found = Page[Any].of(rows, query)
    return Page(list=_summaries(identity, found.list), total=found.total)


class ByCode(Query):
    code: str


@router.get("version-list", QUERY)
def version_list(identity: Identity, query: ByCode) -> list[DefinitionSummary]:
    """List the versions of one code, newest first."""
    return _summaries(identity, list(definitions.versions_of(identity, query.code).defer("dsl")))


class PublishVersionQuery(ById):
    plan_hash: str | None = None
    """From the manifest that was read. If the plan has changed since, the reply is 409."""


@router.post("publish", PUBLISH)
def publish(identity: Identity, query: PublishVersionQuery) -> EffectiveVersionReply:
    """Validate a version, and publish it if it has no error."""
    return _with_effective_version(definitions.publish(identity, query.id, query.plan_hash))


@router.post("set-primary", PUBLISH)
def set_primary(identity: Identity, query: ById) -> EffectiveVersionReply:
    """Make this version effective, whatever higher ones are published."""
    return _with_effective_version(definitions.set_primary(identity, query.id))


@router.post("disable", PUBLISH)
def disable(identity: Identity, query: ById) -> EffectiveVersionReply:
    """Disable a version. Its suspended runs are held, and the next published version becomes effective."""
    return _with_effective_version(definitions.disable(identity, query.id))


class RollbackQuery(ById):
    idempotency_key: str | None = None
    """As in `create`."""


@router.post("rollback", PUBLISH)
def rollback(identity: Identity, query: RollbackQuery) -> int:
    """Copy this version into a new draft, and return the draft's id."""
    return definitions.rollback(identity, query.id, query.idempotency_key).pk


class CopyBody(Body):
    id: Id
    new_code: str
    new_name: str | None = None
    rewrite_conflicts: bool = True


class RenamedResource(Reply):
    kind: str
    """Such as table, form, process or webhook."""
    old: str = Field(serialization_alias="from")
    new: str = Field(serialization_alias="to")


class CopyReply(DefinitionDetail):
    rewritten: list[RenamedResource]
    warnings: list[str]
    """The places that may still name the original's tables, forms or processes."""


@router.post("copy", CREATE)
def copy(identity: Identity, body: CopyBody) -> CopyReply:
    """Copy a version to a new code, with new names for its webhook path and for what it creates."""
    identity.require(QUERY)
    draft, rewritten, warnings = copying.copy(
        identity, body.id, body.new_code, body.new_name, rewrite=body.rewrite_conflicts
    )
    return CopyReply.of(draft, False, rewritten=rewritten, warnings=warnings)


@router.delete("delete", DELETE)
def delete(identity: Identity, query: ById) -> bool:
    """Delete a version, unless it is published, has run, or is a pinned sub-workflow."""
    definitions.delete(identity, [query.id])
    return True


class ByIds(Query):
    ids: list[Id] = Field(min_length=1, max_length=1000)


@router.delete("delete-list", DELETE)
def delete_list(identity: Identity, query: ByIds) -> bool:
    """Delete several versions, or none if any of them is refused."""
    definitions.delete(identity, query.ids)
    return True


@router.post("force-delete", DELETE)
def force_delete(identity: Identity, query: ById) -> bool:
    """Cancel a version's executions, and delete it with them and their steps."""
    definitions.force_delete(identity, query.id)
    return True
