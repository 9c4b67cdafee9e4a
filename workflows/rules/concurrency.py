"""Rules about `settings.concurrency`."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from workflows.dsl import templates
from workflows.dsl.findings import Suggester
from workflows.dsl.graph import Graph
from workflows.dsl.outlining import AsSubWorkflow
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject

_KEY = "settings", "concurrency", "key"


@rule("V0")
def key_that_no_start_has(subject: Subject) -> Iterator[Fault]:
    """A concurrency key that reads what is neither an input nor the trigger's payload."""
    graph = subject.graph
    for root in dict.fromkeys(root for root, _optional in _inputs_of_key(graph)):
        if root not in graph.variables:
            message = _("The concurrency key reads %(root)s, which a run doesn't have when it starts.")
            fix = _("Read an input or the trigger's payload.")
            near = Suggester()(root, {*graph.variables, *_supplied(graph)})
            yield Fault(None, message % {"root": root}, f"{fix} {near}", _KEY)


@rule("V40", "WARNING")
def doubtful_key(subject: Subject) -> Iterator[Fault]:
    """A concurrency key that has no placeholder, or reads an input which may be left out."""
    graph = subject.graph
    if (key := _key(graph)) and not any(templates.placeholders(key)):
        message = _("The concurrency key has no placeholder, so all runs share one limit.")
        yield Fault(None, message, _("Name an input, as in {{$.customer}}, or leave it empty."), _KEY)
    for root, optional in _inputs_of_key(graph):
        variable = graph.variables.get(root)
        if variable and not (optional or variable.required or variable.default is not None):
            message = _("The concurrency key reads %(root)s, and a run that is not given it cannot start.")
            fix = _("Make that input required, or give it a default.")
            yield Fault(None, message % {"root": root}, fix, _KEY)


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


def _key(graph: Graph) -> str:
    return (graph.settings.concurrency and graph.settings.concurrency.key) or ""


def _supplied(graph: Graph) -> set[str]:
    return set(graph.trigger.supplies() if graph.trigger else ())


def _inputs_of_key(graph: Graph) -> list[tuple[str, bool]]:
    """Return each variable that the key reads and the trigger doesn't supply, and whether it is optional."""
    reads = ((str(each.path[0]), each.optional) for _place, each in templates.placeholders(_key(graph)))
    return [read for read in dict.fromkeys(reads) if read[0] not in _supplied(graph)]
