"""From a model's reply to a definition, and all that is wrong with it."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.llm.calls import json_in
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import format_path
from planner import rights, webhooks
from tools import gateway
from workflows import validator
from workflows.api.previews import Findings, FindingView
from workflows.dsl.graph import Node
from workflows.dsl.reader import read

# The model neither lays out the canvas nor accepts a warning for the person who is to read it.
PEOPLES_KEYS = ("position", "acknowledge")


def parsed(text: str) -> dict[str, Any]:
    return validator.accept(json_in(text))


def unreadable(error: PlatformError) -> FindingView:
    fix = _("Reply with one JSON object, and nothing else.")
    return FindingView(rule="V0", severity="ERROR", node_id=None, path="", message=error.message, fix=fix)


def completed(dsl: dict[str, Any], code: str, base: dict[str, Any]) -> dict[str, Any]:
    """With what isn't the model's to decide: the code, a webhook's secret, and what people set on nodes."""
    dsl = {"dslVersion": "1.0", "id": code} | {key: value for key, value in dsl.items() if key != "id"}
    if isinstance(dsl.get("nodes"), list):
        earlier = base["nodes"] if isinstance(base.get("nodes"), list) else []
        before = {str(node.get("id")): node for node in earlier if isinstance(node, dict)}
        dsl["nodes"] = [_restored(node, before) for node in dsl["nodes"]]
    return webhooks.secured(dsl, base)


def bare(node: Any) -> Any:
    return {key: node[key] for key in node if key not in PEOPLES_KEYS} if isinstance(node, dict) else node


def _restored(node: Any, before: dict[str, dict[str, Any]]) -> Any:
    if not isinstance(node, dict):
        return node
    old, new = before.get(str(node.get("id")), {}), bare(node)
    # A warning was accepted for the node as it was.
    kept = PEOPLES_KEYS if bare(old) == new else ("position",)
    return new | {key: old[key] for key in kept if key in old}


def errors_in(identity: Identity, dsl: dict[str, Any]) -> list[FindingView]:
    """The publish gate's errors, dry run included, and what this user could not see or call."""
    # Before the validator, whose findings would describe them.
    if hidden := list(rights.unreadable_calls(identity, read(dsl)[0])):
        message = _("%(id)s leads to a workflow that %(user)s may not use.")
        fix = _("Call only the workflows that are listed.")
        return [
            _error("V10", node, message % {"id": node.id, "user": identity.username}, fix) for node in hidden
        ]
    report = validator.validate(identity, dsl)
    return [*Findings.model_validate(report.as_json()).errors, *_forbidden_reads(identity, report)]


def _forbidden_reads(identity: Identity, report: validator.Report) -> Iterator[FindingView]:
    """The dry run checks the permissions of writes alone."""
    for visit in report.preview.survey.visits:
        if visit.call and (tool := visit.call.tool) and tool.enabled and not visit.writes:
            try:
                gateway.permit(identity, tool)
            except PlatformError as error:
                fix = _("Call only the tools that are listed.")
                yield _error("V4", visit.own_node, f"{visit.path}: {error.message}", fix)


def _error(rule: str, node: Node, message: str, fix: str) -> FindingView:
    path = format_path(node.place)
    return FindingView(rule=rule, severity="ERROR", node_id=node.id, path=path, message=message, fix=fix)
