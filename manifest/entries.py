"""Builds the entry for one write in a manifest or a receipt, and the JSON in which the journal stores it."""

from typing import Any

from django.utils.translation import gettext_noop

from agent_platform.effects import Effect
from agent_platform.guards.redaction import without_credentials
from manifest import approval_paths
from manifest.arguments import as_json
from manifest.dry_run import DryRunResult
from manifest.outline import Outline, OutlineStep, PlannedCall
from manifest.schemas import ApprovalPath, ChangeEntry, DryRun, NameConflict, PathTurn
from tools.changes import Change, Phrase
from tools.details import Detail
from tools.registry import Risk, Tool
from tools.stored_manifest import masked_detail


def planned(outline: Outline, step: OutlineStep, dry_runs: dict[OutlineStep, DryRunResult]) -> ChangeEntry:
    call, tried = step.call, dry_runs[step]
    assert call
    change = tried.change or undescribed(call.name, call.args)
    if call.builtin and call.undoes:
        change = _undo_of(call, dry_runs[call.undoes].change)
    return ChangeEntry(
        node_id=step.node_id,
        node_name=step.name,
        path=step.path,
        **fields(recorded(call.name, call.tool, change, has_undo=step.has_undo)),
        certainty=step.certainty,
        repeats=step.repeats,
        undoes=call.undoes and call.undoes.path,
        gated_by=[gate.path for gate in outline.among(step.gated_by)],
        approval_paths=[_path(outline, path) for path in sorted(step.gate_paths, key=approval_paths.order)],
        dry_run=DryRun(outcome=tried.outcome, reason=tried.reason),
        conflict=tried.conflict and NameConflict.model_validate(tried.conflict),
    )


def recorded(name: str, tool: Tool | None, change: Change, *, has_undo: bool) -> dict[str, Any]:
    """Return a write as JSON that can be read again without its tool, in any language."""
    risk = tool.risk if tool else Risk.HIGH
    own_records = tool is not None and tool.effect is Effect.DATABASE
    declared = tool.detail if tool else Detail
    summary = change.summary
    return as_json(
        {
            "kind": declared.change_kind.value,
            "tool": name,
            "riskLevel": risk.value,
            "reversible": risk is not Risk.IRREVERSIBLE and (has_undo or own_records),
            "summary": summary if isinstance(summary, Phrase) else Phrase("%(text)s", {"text": str(summary)}),
            "target": change.target,
            "detail": change.detail_json,
            "detailType": (declared if isinstance(change.detail, dict) else change.detail).type_name,
            "subject": change.subject,
            "before": change.before,
            "after": change.after,
        }
    )


def fields(record: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a ChangeEntry, with credentials masked, from what `recorded` gave."""
    values = {key: record[key] for key in ("before", "after") if record[key] is not None}
    return {
        **record,
        "summary": Phrase(*record["summary"]),
        "detail": masked_detail(record["detail"] | values),
    }


def undescribed(name: str, args: Any) -> Change:
    summary = Phrase(gettext_noop("Call %(tool)s"), {"tool": name})
    return Change(summary, "", {"arguments": without_credentials(args)})


def _path(outline: Outline, path: approval_paths.GatePath) -> ApprovalPath:
    turns = [
        PathTurn(node_id=step.node_id, node_name=step.name, path=step.path, exit=turn.exit, route=turn.route)
        for turn in sorted(path.turns, key=approval_paths.position)
        if (step := turn.step)
    ]
    return ApprovalPath(
        gated_by=[gate.path for gate in outline.among(path.gates)],
        turns=turns if len(turns) == len(path.turns) else None,
    )


def _undo_of(call: PlannedCall, done: Change | None) -> Change:
    assert call.undoes
    summary = Phrase(gettext_noop("Undo what %(step)s wrote"), {"step": call.undoes.name})
    return Change(summary, done.target if done else "")
