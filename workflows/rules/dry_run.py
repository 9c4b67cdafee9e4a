"""Rules about what the dry run finds."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from manifest.shapes import Outcome
from workflows.dsl.findings import Severity
from workflows.models import Execution
from workflows.rules.registry import Fault, Subject, rule

# In the definition's own nodes, other rules say these more exactly.
FOUND_ELSEWHERE = {"AGENT_TOOL_DISABLED"}


@rule("V4")
def change_that_would_fail(subject: Subject) -> Iterator[Fault]:
    """A change that the dry run rejects."""
    for visit, probe in subject.probes:
        error = probe.error if probe.outcome is Outcome.REJECTED else None
        if error and (visit.caller or error.code not in FOUND_ELSEWHERE):
            message = _("%(path)s would fail. %(cause)s") % {"path": visit.path, "cause": error.message}
            fix = _("Mend its arguments, or make what it needs in an earlier step.")
            if error.status == 403:
                fix = _("Ask an administrator, or have someone publish it who may call this tool.")
            yield Fault.at(visit, message, fix, "config", "args")


@rule("V5")
def name_that_is_taken(subject: Subject) -> Iterator[Fault]:
    """A table name or form code that is taken. It is a warning once any version of this workflow has run."""
    conflicts = [(visit, probe.conflict) for visit, probe in subject.probes if probe.conflict]
    runs = Execution.rows.of(subject.identity.tenant_id).filter(workflow_code=subject.code or "")
    severity: Severity | None = "WARNING" if conflicts and runs.exists() else None
    for visit, conflict in conflicts:
        fix = _("Choose another name or, to use what is there, remove this step.")
        yield Fault.at(visit, f"{visit.path}: {conflict.message}", fix, "config", "args", severity=severity)
