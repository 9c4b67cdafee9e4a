"""Turns a model's reply into a definition, and finds its errors."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.llm.calls import json_in
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import format_path
from planner import permissions
from planner.failure_messages import Denial
from tools import gateway
from workflows.analysis.outline import Visit
from workflows.api.validation import FindingReply, Findings
from workflows.definitions import validator
from workflows.definitions.operations import QUERY
from workflows.dsl.graph import Node
from workflows.dsl.reader import read
from workflows.dsl.triggers import kind_of
from workflows.triggers import arming
from workflows.triggers.base import Trigger

# The model neither lays out the canvas nor accepts a warning for the person who is to read it.
USER_OWNED_KEYS = ("position", "acknowledge")


class CheckResult(NamedTuple):
    errors: list[FindingReply]
    denials: list[Denial]
    """The causes of errors that only an administrator can mend."""
    with_keys: list[FindingReply] | None = None
    """The errors with the definition's keys in place of the screens' words, where that differs."""


def parse_reply(text: str) -> dict[str, Any]:
    return validator.accept(json_in(text))


def unreadable_reply_finding(error: PlatformError) -> FindingReply:
    fix = _("Reply with one JSON object, and nothing else.")
    return FindingReply(rule="V0", severity="ERROR", node_id=None, path="", message=error.message, fix=fix)


def complete_definition(dsl: dict[str, Any], code: str, base: dict[str, Any], zone: str) -> dict[str, Any]:
    """Add what isn't the model's to decide: the code, a secret, a default zone, and people's settings."""
    dsl = {"dslVersion": "1.0", "id": code} | {key: value for key, value in dsl.items() if key != "id"}
    if isinstance(dsl.get("nodes"), list):
        earlier = base["nodes"] if isinstance(base.get("nodes"), list) else []
        before = {str(node.get("id")): node for node in earlier if isinstance(node, dict)}
        dsl["nodes"] = [_with_user_keys_restored(node, before) for node in dsl["nodes"]]
    if "trigger" in dsl:
        dsl["trigger"] = _completed_trigger(dsl["trigger"], arming.trigger_from(base.get("trigger")), zone)
    return dsl


def _completed_trigger(spec: Any, before: Trigger | None, zone: str) -> Any:
    """Return a trigger without any `secret` that the model wrote, and with what its type adds."""
    match spec:
        case {"config": dict(given)}:
            config = {key: value for key, value in given.items() if key != "secret"}
            if (kind := kind_of(spec)) and issubclass(kind, Trigger):
                config = kind.complete_planned(config, before if isinstance(before, kind) else None, zone)
            return {**spec, "config": config}
    return spec


def without_user_keys(node: Any) -> Any:
    return {key: node[key] for key in node if key not in USER_OWNED_KEYS} if isinstance(node, dict) else node


def _with_user_keys_restored(node: Any, before: dict[str, dict[str, Any]]) -> Any:
    if not isinstance(node, dict):
        return node
    old, new = before.get(str(node.get("id")), {}), without_user_keys(node)
    # A warning was accepted for the node as it was.
    kept = USER_OWNED_KEYS if without_user_keys(old) == new else ("position",)
    return new | {key: old[key] for key in kept if key in old}


def validate(identity: Identity, dsl: dict[str, Any]) -> CheckResult:
    """Return the validator's errors, dry run included, and errors for what this user may not see or call."""
    # This comes before the validator, whose findings would describe the hidden workflows.
    if hidden := list(permissions.unreadable_calls(identity, read(dsl)[0])):
        message = _("“%(name)s” leads to a workflow that %(user)s may not use.")
        fix = _("Call only the workflows that are listed.")
        errors = [
            _error("V10", node, message % {"name": node.label, "user": identity.username}, fix)
            for node in hidden
        ]
        return CheckResult(errors, [Denial(errors[0].message), Denial(permission=QUERY)])
    report = validator.validate(identity, dsl)
    refused_reads, denials = [], []
    for visit, error in _denials(identity, report):
        denials.append(Denial.of(error))
        # The dry run checks the permissions of writes alone.
        if not visit.writes and error.code != "AGENT_TOOL_DISABLED":
            fix = _("Call only the tools that are listed.")
            refused_reads.append(_error("V4", visit.own_node, f"“{visit.name}”: {error.message}", fix))
    errors, with_keys = (
        [*Findings.model_validate(report.as_json(with_keys=each)).errors, *refused_reads]
        for each in (False, True)
    )
    return CheckResult(errors, list(dict.fromkeys(denials)), with_keys)


def _denials(identity: Identity, report: validator.Report) -> Iterator[tuple[Visit, PlatformError]]:
    """Yield each step that this user may not run, whatever its arguments, with the error."""
    dry_runs = report.preview.analysis.dry_runs
    for visit in report.preview.outlined.visits:
        if visit in dry_runs:
            if (error := dry_runs[visit].error) and error.status == 403:
                yield visit, error
        elif visit.call and visit.call.tool:
            try:
                gateway.permit(identity, visit.call.tool)
            except PlatformError as refusal:
                yield visit, refusal


def _error(rule: str, node: Node, message: str, fix: str) -> FindingReply:
    path = format_path(node.place)
    return FindingReply(rule=rule, severity="ERROR", node_id=node.id, path=path, message=message, fix=fix)
