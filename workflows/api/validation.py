"""The routes under `/agent/workflow-def/` that validate or preview a definition, and change nothing."""

from typing import Self

from django.utils.translation import gettext as _
from pydantic import Field, model_validator

from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, Id, Page, PageQuery, Reply
from agent_platform.errors import PlatformError
from agent_platform.guards.moderation import Moderated
from agent_platform.tenancy.identity import Identity
from manifest.schemas import Manifest
from workflows.api.definitions import DefinitionStatus, Dsl
from workflows.definitions import operations as definitions
from workflows.definitions import validator
from workflows.definitions.operations import QUERY
from workflows.dsl.findings import Severity
from workflows.models import Definition

router = Router("workflow-def")


class FindingReply(Reply):
    rule: str
    severity: Severity
    node_id: str | None
    path: str
    message: Moderated
    fix: Moderated


class Findings(Reply):
    passed: bool
    errors: list[FindingReply]
    warnings: list[FindingReply]


class ValidationReply(Findings):
    manifest: Manifest


class ValidateBody(Body):
    dsl: Dsl


@router.post("validate", QUERY)
def validate(identity: Identity, body: ValidateBody) -> ValidationReply:
    """Return a definition's findings and its manifest. Nothing is stored."""
    report = validator.validate(identity, validator.accept(body.dsl))
    return ValidationReply.model_validate({**report.as_json(), "manifest": report.manifest()})


class ManifestBody(Body):
    dsl: Dsl | None = None
    id: Id | None = None
    from_node_id: str | None = None
    """Limits the manifest to the steps that can follow this node."""

    @model_validator(mode="after")
    def _names_one_definition(self) -> Self:
        if (self.dsl is None) == (self.id is None):
            raise ValueError(_("Give either `dsl` or `id`."))
        return self


@router.post("manifest", QUERY)
def manifest(identity: Identity, body: ManifestBody) -> Manifest:
    """Return what a definition would change. One that cannot be read is an error, never an empty manifest."""
    if body.id:
        preview = validator.preview_saved(identity, definitions.get(identity, body.id))
    else:
        preview = validator.preview(identity, validator.accept(body.dsl))
    if preview.faults:
        message = _("The definition cannot be read, so what it changes is not known. %(cause)s")
        raise PlatformError("WORKFLOW_DSL_INVALID", message % {"cause": preview.faults[0]})
    return preview.manifest(body.from_node_id)


class AuditedDefinition(Findings):
    id: int
    code: str
    version: int
    status: DefinitionStatus


class AuditAllQuery(PageQuery):
    page_size: int = Field(100, ge=1, le=1000)
    status: DefinitionStatus | None = None


@router.get("audit-all", QUERY)
def audit_all(identity: Identity, query: AuditAllQuery) -> Page[AuditedDefinition]:
    """Validate each stored definition as if it were published now, and list the findings."""
    rows = Definition.rows.of(identity.tenant_id).order_by("code", "-version")

    def audited(definition: Definition) -> AuditedDefinition:
        return AuditedDefinition.model_validate(
            vars(definition) | definitions.verdict(identity, definition).as_json()
        )

    return Page[AuditedDefinition].of(
        rows.filter(status=query.status) if query.status else rows, query, audited
    )
