"""Rules about data from outside."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from manifest.outline import SinkKind
from manifest.shapes import UntrustedInput
from workflows.outlining import Visit
from workflows.rules.registry import ARGS, Fault, Subject, rule


@rule("V16", "WARNING")
def outside_data_in_an_unattended_write(subject: Subject) -> Iterator[Fault]:
    """Untrusted data that reaches a write tool's argument, where a trigger starts the run."""
    for visit, flows in _reaching(subject, SinkKind.TOOL_ARG).items() if subject.headless else ():
        if visit.writes:
            fix = _("Check it in a condition or a script, or at a gate. Then add V16 to `acknowledge`.")
            yield Fault.at(visit, _worded(visit, flows), fix, *ARGS)


@rule("V17", "WARNING")
def outside_data_before_an_approver(subject: Subject) -> Iterator[Fault]:
    """Untrusted data that reaches what an approver reads."""
    for visit, flows in _reaching(subject, SinkKind.APPROVAL_TEXT).items():
        fix = _("Word the question so that it is plain which part is quoted. Then add V17 to `acknowledge`.")
        yield Fault.at(visit, _worded(visit, flows), fix, "config", flows[0].sink_arg)


def _reaching(subject: Subject, kind: SinkKind) -> dict[Visit, list[UntrustedInput]]:
    found: dict[Visit, list[UntrustedInput]] = {}
    for step, entry in subject.preview.analysis.flows:
        if entry.sink_kind is kind:
            found.setdefault(subject.survey.visits[step.number], []).append(entry)
    return found


def _worded(visit: Visit, flows: list[UntrustedInput]) -> str:
    return _("%(path)s takes data from outside (%(sources)s) in %(arguments)s.") % {
        "path": visit.path,
        "sources": ", ".join(dict.fromkeys(f"{each.source_var}: {each.source_kind}" for each in flows)),
        "arguments": ", ".join(dict.fromkeys(each.sink_arg for each in flows)),
    }
