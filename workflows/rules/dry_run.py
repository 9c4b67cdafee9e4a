"""Rules about what the dry run finds."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from manifest.schemas import DryRunOutcome
from workflows.analysis.outline import Visit
from workflows.models import Execution
from workflows.rules.arguments import argument_problems, with_terms
from workflows.rules.forms import failed_checks
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import ARGS, Subject, shared, step_name


@rule("V4")
def change_that_would_fail(subject: Subject) -> Iterator[Fault]:
    """A change that the dry run rejects, for a cause that no other rule gives."""
    for visit, dry_run in subject.dry_runs:
        error = dry_run.error if dry_run.outcome is DryRunOutcome.REJECTED else None
        taken = dry_run.conflict and not _has_run(subject)
        if error and not taken and (cause := _unreported_cause(subject, visit, error)):
            message = _("%(path)s would fail. %(cause)s") % {
                "path": step_name(visit),
                "cause": with_terms(cause, visit),
            }
            fix = _("Mend its arguments, or make what it needs in an earlier step.")
            if error.status == 403:
                fix = _("Ask an administrator, or have someone publish it who may call this tool.")
            yield Fault.at(visit, message, fix, *ARGS)


@rule("V5")
def name_that_is_taken(subject: Subject) -> Iterator[Fault]:
    """A table name or form code that is taken. Once any version of this workflow has run it is a warning,
    or V4 if the step would fail on it."""
    for visit, dry_run in subject.dry_runs:
        if dry_run.conflict and not (_has_run(subject) and dry_run.outcome is DryRunOutcome.REJECTED):
            message = f"{step_name(visit)}: {with_terms(dry_run.conflict.message, visit)}"
            fix = _("Rename what this step makes or, to use what is there, remove the step.")
            yield Fault.at(visit, message, fix, *ARGS, severity="WARNING" if _has_run(subject) else None)


def _unreported_cause(subject: Subject, visit: Visit, error: PlatformError) -> str:
    """Return the part of a refusal that no more specific rule has reported for this step."""
    if error.code == "AGENT_TOOL_DISABLED":
        return ""
    if error.code == "AGENT_TOOL_ARGS_INVALID" and visit in argument_problems(subject):
        return ""
    reported = {(each.code, each.path) for each in failed_checks(subject).get(visit, ())}
    problems = error.data.get("problems", []) if reported and isinstance(error.data, dict) else []
    rest = [each["message"] for each in problems if (each.get("error"), each["path"]) not in reported]
    return error.message if len(rest) == len(problems) else " ".join(rest)


@shared
def _has_run(subject: Subject) -> bool:
    return Execution.rows.of(subject.identity.tenant_id).filter(workflow_code=subject.code or "").exists()
