"""The validator, which serves `validate`, the publish gate and the command line."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import format_path
from manifest import build
from manifest.schemas import Manifest, Workflow
from tools.catalog import Catalog
from workflows.analysis import versions
from workflows.analysis.preview import CRASHED, Preview
from workflows.dsl.findings import Finding
from workflows.dsl.graph import Graph
from workflows.dsl.reader import read
from workflows.models import Definition
from workflows.rules.registry import RULES
from workflows.rules.subject import Subject
from workflows.rules.wording import Wording

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Report:
    preview: Preview
    errors: list[Finding]
    warnings: list[Finding]

    @property
    def passed(self) -> bool:
        return not self.errors

    @property
    def graph(self) -> Graph:
        return self.preview.plan.graph

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.preview.identity, self.graph, self.preview.catalog)

    def manifest(self) -> Manifest:
        """Return the manifest, or a degraded one if building it fails, so that the findings are not lost."""
        try:
            return self.preview.manifest()
        except Exception:
            logger.exception("The manifest of %s could not be built.", self.preview.workflow.code)
            return build.degraded(self.preview.workflow, CRASHED)

    def rows(self) -> list[tuple[str, Finding]]:
        """List each finding in the screens' words, after the place that it is about."""
        return [
            (self.wording.place(each), self.wording.reword(each)) for each in (*self.errors, *self.warnings)
        ]

    def require_passed(self) -> None:
        if self.errors:
            first = self.wording.reword(self.errors[0])
            raise PlatformError(
                "WORKFLOW_VALIDATION_FAILED",
                _("The definition has %(count)d error(s). The first: %(message)s %(fix)s")
                % {"count": len(self.errors), "message": first.message, "fix": first.fix},
                data=self.as_json(),
            )

    def as_json(self, *, with_keys: bool = False) -> dict[str, Any]:
        """Return the findings in the screens' words or, for a reader of the JSON, with its keys."""
        errors, warnings = (
            [_as_json(each if with_keys else self.wording.reword(each)) for each in found]
            for found in (self.errors, self.warnings)
        )
        return {"passed": self.passed, "errors": errors, "warnings": warnings}


def accept(dsl: Any) -> dict[str, Any]:
    """Return a definition that was sent as an object or as JSON text, checking nothing but the limits."""
    what, depth = _("The definition"), settings.AGENT_MAX_JSON_DEPTH
    if isinstance(dsl, str | bytes):
        # Indented text may be well over the size at which it is stored.
        jsontext.check_size(len(dsl) // 4, what, settings.AGENT_MAX_DEFINITION_BYTES)
        dsl = jsontext.loads(dsl, what, max_depth=depth)
    if not isinstance(dsl, dict):
        raise PlatformError(
            "WORKFLOW_DSL_INVALID", _("A definition is a JSON object with `nodes` and `edges`.")
        )
    jsontext.checked_dumps(dsl, what, max_bytes=settings.AGENT_MAX_DEFINITION_BYTES, max_depth=depth)
    if isinstance(dsl.get("nodes"), list) and len(dsl["nodes"]) > settings.AGENT_MAX_NODES:
        raise PlatformError(
            "LIMIT_EXCEEDED",
            _("The definition has %(count)d nodes, and the limit is %(limit)d. Move some into sub-workflows.")
            % {"count": len(dsl["nodes"]), "limit": settings.AGENT_MAX_NODES},
        )
    return dsl


def preview(identity: Identity, dsl: dict[str, Any]) -> Preview:
    return _subject(identity, dsl).preview


def preview_saved(identity: Identity, definition: Definition) -> Preview:
    """Preview a stored version: a draft as it would be published, a published one as it would run."""
    if definition.status != Definition.Status.PUBLISHED or not definition.trigger_type:
        return _subject(identity, definition.dsl, definition.code, definition.version).preview
    catalog = Catalog(identity.tenant_id)
    plan = versions.plan_with(catalog, versions.graph_of(definition), versions.bundle_to_run(definition))
    workflow = Workflow(code=definition.code, name=definition.name, version=definition.version)
    return Preview(identity, plan, workflow, catalog)


def validate(
    identity: Identity,
    dsl: dict[str, Any],
    code: str | None = None,
    version: int | None = None,
    *,
    planned: Sequence[Any] = (),
) -> Report:
    """Run every rule, and return the findings in a stable order. For `planned`, see `Subject`."""
    subject = replace(_subject(identity, dsl, code, version), planned=planned)
    graph = subject.graph
    findings = [
        subject.finding(rule.code, rule.severity, fault) for rule in RULES for fault in rule.check(subject)
    ]
    findings = sorted(dict.fromkeys(findings), key=lambda finding: (len(finding.rule), finding.rule))
    return Report(
        subject.preview,
        [finding for finding in findings if finding.severity == "ERROR"],
        [
            finding
            for finding in findings
            if finding.severity == "WARNING" and not _acknowledged(graph, finding)
        ],
    )


def _subject(
    identity: Identity, dsl: dict[str, Any], code: str | None = None, version: int | None = None
) -> Subject:
    graph, found_in_reading = read(dsl)
    return Subject(identity, graph, found_in_reading, code or graph.head.id, version)


def _as_json(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "nodeId": finding.node_id,
        "path": format_path(finding.path),
        "message": finding.message,
        "fix": finding.fix,
    }


def _acknowledged(graph: Graph, finding: Finding) -> bool:
    node = graph.nodes.get(finding.node_id or "")
    return node is not None and finding.rule in node.spec.acknowledge
