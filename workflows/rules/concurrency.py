"""Rules about `settings.concurrency`."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from workflows.dsl import templates
from workflows.dsl.findings import Suggester
from workflows.dsl.outlining import AsSubWorkflow
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject

_KEY = "settings", "concurrency", "key"


@rule("V0")
def key_that_no_start_has(subject: Subject) -> Iterator[Fault]:
    """A concurrency key that reads what is neither an input nor the trigger's; as a warning, one that reads
    an input which may be left out, or that has no placeholder."""
    graph = subject.graph
    if not (graph.settings.concurrency and (key := graph.settings.concurrency.key)):
        return
    given = set(graph.trigger.supplies() if graph.trigger else ())
    placeholders = [each for _place, each in templates.placeholders(key)]
    if not placeholders:
        message = _("The concurrency key has no placeholder, so all runs share one limit.")
        yield Fault(
            None, message, _("Name an input, as in {{$.customer}}, or leave it empty."), _KEY, "WARNING"
        )
    for root, optional in dict.fromkeys((str(each.path[0]), each.optional) for each in placeholders):
        variable = graph.variables.get(root)
        if root in given:
            continue
        if variable is None:
            message = _("The concurrency key reads %(root)s, which a run doesn't have when it starts.")
            fix = _("Read an input or the trigger's payload.")
            yield Fault(
                None, message % {"root": root}, f"{fix} {Suggester()(root, {*graph.variables, *given})}", _KEY
            )
        elif not (optional or variable.required or variable.default is not None):
            message = _("The concurrency key reads %(root)s, and a run that is not given it cannot start.")
            fix = _("Make that input required, or give it a default.")
            yield Fault(None, message % {"root": root}, fix, _KEY, "WARNING")


@rule("V40", "WARNING")
def limit_of_a_sub_workflow(subject: Subject) -> Iterator[Fault]:
    """A sub-workflow's `concurrency`, which counts only its own runs."""
    for site, config in subject.outlined_as(AsSubWorkflow):
        child = subject.workflows.get(config.reference)
        if child and child.settings.concurrency:
            message = _(
                "%(name)s runs %(workflow)s within this run, so its limit on runs at once doesn't hold."
            )
            fix = _("If the limit matters here, give this workflow a `concurrency` of its own.")
            message %= {"name": site.name, "workflow": config.reference}
            yield Fault.at(site, message, fix, "config", "workflowId")
