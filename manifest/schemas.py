"""The manifest's JSON, as the API gives it and the card reads it."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from agent_platform.api.schemas import Reply
from manifest.approval_paths import Exit
from manifest.outline import Certainty, SinkKind
from tools.changes import ChangeKind

RiskLevel = Literal["READ_ONLY", "LOW", "MEDIUM", "HIGH", "IRREVERSIBLE"]

Words = Annotated[
    object, PlainValidator(lambda words: words), PlainSerializer(str), WithJsonSchema({"type": "string"})
]
"""Text that may be lazy, and is then put into the reader's language when it is written out."""


class DryRunOutcome(StrEnum):
    PASSED = "PASSED"
    REJECTED = "REJECTED"
    NOT_PROBED = "NOT_PROBED"


class DryRun(Reply):
    outcome: DryRunOutcome
    reason: Words | None = None


class NameConflict(Reply):
    type: str
    """TABLE_ALREADY_EXISTS, TABLE_EXISTS_UNREGISTERED or FORM_CODE_TAKEN."""
    message: str


class Located(Reply):
    node_id: str
    node_name: str
    path: str
    """The step's path as in the trace, with `[*]` for any item."""


class PathTurn(Located):
    exit: Exit
    """How the step is left: by `route`, by none of its routes, as it succeeds, or by its error edge."""
    route: str | None = None


class ApprovalPath(Reply):
    gated_by: list[str]
    """The paths of the gates, of which one must have approved. Empty if the change is made unasked."""
    turns: list[PathTurn] | None
    """What sets it apart from the other paths. Null where there are too many paths to tell apart."""


class ChangeEntry(Located):
    kind: ChangeKind
    tool: str
    risk_level: RiskLevel
    reversible: bool
    """It isn't IRREVERSIBLE, and either has an undo or touches only the platform's own records."""
    summary: Words
    target: str
    detail: dict[str, Any]
    """A value not yet settled is `{"$unknown": template}`. An overwrite has `before` and `after`."""
    detail_type: str | None = None
    """Names the shape of `detail`, such as `row.write`. Null where the tool declares none."""
    certainty: Certainty
    repeats: int | None = None
    """The number of items for which it is made, where that is settled."""
    undoes: str | None = None
    """For an undo: the path of its step."""
    gated_by: list[str] = []
    """The paths of the gates, of which one must have approved. Empty if some path has no approval."""
    approval_paths: list[ApprovalPath] = []
    """The paths to it, if some have an approval and others have none."""
    dry_run: DryRun | None = None
    conflict: NameConflict | None = None


class ApprovalEntry(Located):
    kind: Literal["confirm", "approval"]
    assignees: Any = None
    process_key: str | None = None
    on_reject: str
    timeout: Any = None
    changes_after: list[ChangeKind]


class WaitEntry(Located):
    wait_type: str
    duration: Any = None
    event_key: Any = None
    timeout: Any = None
    external_wakeup: Any = None


class Unresolved(Reply):
    node_id: str | None = None
    path: str | None = None
    reason: Words


class UntrustedInput(Reply):
    source_kind: str
    """EVENT, RETRIEVAL, TOOL_RESULT, or the source that the trigger declares, such as TRIGGER_WEBHOOK."""
    source_var: str
    sink_kind: SinkKind
    sink_node_id: str
    sink_path: str
    sink_arg: str
    via: list[str]
    """The paths of the steps that pass it on."""
    summary: Words


class Workflow(Reply):
    code: str | None = None
    name: str = ""
    version: int | None = None


class ManifestScope(Reply):
    from_node_id: str
    path: str
    hidden_changes: int
    """The workflow's changes that cannot follow from here."""
    earlier_undos: int = 0
    """At a gate: the steps that have run already, and whose undos run if the run is undone."""


class Manifest(Reply):
    manifest_version: Literal[1] = 1
    plan_hash: str | None = None
    degraded: bool = False
    """It is incomplete: `unresolved` says why. Take it that anything may change."""
    workflow: Workflow
    scope: ManifestScope | None = None
    headline: Words
    risk_level: RiskLevel
    changes: list[ChangeEntry] = []
    approvals: list[ApprovalEntry] = []
    waits: list[WaitEntry] = []
    unresolved: list[Unresolved] = []
    untrusted_inputs: list[UntrustedInput] = []
    stats: dict[str, int] = {}
    """The changes of each kind, leaving out `undos`; and `readOnlyTools`."""
