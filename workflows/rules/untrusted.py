"""Rules about data from outside."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from manifest.outline import SinkKind
from manifest.schemas import UntrustedInput
from workflows.analysis.outline import Visit
from workflows.rules.arguments import argument_name
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import ARGS, Subject, step_name


@rule("V16", "WARNING")
def outside_data_in_an_unattended_write(subject: Subject) -> Iterator[Fault]:
    """Untrusted data that reaches a write tool's argument, where a trigger starts the run."""
    for visit, flows in _flows_into(subject, SinkKind.TOOL_ARG).items() if subject.headless else ():
        if visit.writes:
            fix = _("Check it in a condition or a script, or have it confirmed. Then accept this warning.")
            yield Fault.at(visit, _message(visit, flows), fix, *ARGS)


@rule("V17", "WARNING")
def outside_data_before_an_approver(subject: Subject) -> Iterator[Fault]:
    """Untrusted data that reaches what an approver reads."""
    for visit, flows in _flows_into(subject, SinkKind.APPROVAL_TEXT).items():
        fix = _("Word the question so that it is plain which part is quoted. Then accept this warning.")
        yield Fault.at(visit, _message(visit, flows), fix, "config", flows[0].sink_arg)


def _flows_into(subject: Subject, kind: SinkKind) -> dict[Visit, list[UntrustedInput]]:
    found: dict[Visit, list[UntrustedInput]] = {}
    for step, entry in subject.preview.analysis.flows:
        if entry.sink_kind is kind:
            found.setdefault(subject.outlined.visits[step.number], []).append(entry)
    return found


def _message(visit: Visit, flows: list[UntrustedInput]) -> str:
    is_tool = visit.call and visit.call.tool
    fields = (argument_name(visit, each.sink_arg) if is_tool else f"`{each.sink_arg}`" for each in flows)
    return _("%(path)s takes data from outside (%(sources)s) in %(arguments)s.") % {
        "path": step_name(visit),
        "sources": ", ".join(dict.fromkeys(each.source_var for each in flows)),
        "arguments": ", ".join(dict.fromkeys(fields)),
    }
