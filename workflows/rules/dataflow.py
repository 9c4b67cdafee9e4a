"""Rules about where the value of a variable comes from when a step reads it."""

from collections.abc import Iterator
from functools import cache

from django.utils.translation import gettext as _

from workflows.analysis.outline import VariableRead
from workflows.analysis.outline.variables import Origin, VariableWrite, expand_carried
from workflows.dsl.findings import Suggester, node_name
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject, shared
from workflows.rules.variables import suggestible, supplied


@rule("V24")
def condition_without_a_source(subject: Subject) -> Iterator[Fault]:
    """A condition on a variable that nothing supplies. An earlier round of a loop counts."""
    known, suggest = supplied(subject.graph), Suggester()
    for reading, origins in _origins(subject):
        if reading.read.tested and origins == {Origin.UNSET}:
            names = _names(reading)
            message = _("%(id)s tests %(variable)s, and nothing before it supplies that.") % names
            fix = _("Add it to `variables`, or write it in an earlier node.")
            if names["variable"] not in known:
                fix += " " + suggest(names["variable"], suggestible(subject))
            yield _fault(reading, message, fix)


@rule("V32")
def exists_that_always_holds(subject: Subject) -> Iterator[Fault]:
    """An `exists` or `not_exists` test whose answer is always the same."""
    for reading, origins in _origins(subject):
        tests_variable = reading.read.operator in ("exists", "not_exists") and len(reading.read.path) == 1
        if tests_variable and not origins & {Origin.UNSET, Origin.OPTIONAL}:
            message = _("%(variable)s always exists at %(id)s, even if it is null or empty.")
            fix = _("Test it with `not_empty`, or test a key inside it.")
            yield _fault(reading, message % _names(reading), fix)


@rule("V37")
def branches_that_overwrite_each_other(subject: Subject) -> Iterator[Fault]:
    """Two parallel branches that replace the same variable, which is read afterwards."""
    clashes = [
        write
        for write in expand_carried(subject.outlined.read_by_name)
        if write.origin is Origin.CLASH and write.step
    ]
    for number, variable in sorted({(write.step.number, write.variable) for write in clashes if write.step}):
        if not (visit := subject.outlined.visits[number]).caller:
            message = _(
                "Several branches of %(id)s write %(variable)s, so only the last one's value is read."
            )
            fix = _(
                "Give each its own name in `outputVar`, or add %(variable)s to `variables` "
                "with `merge` set to `append`."
            )
            names = {"id": node_name(visit.node), "variable": variable}
            yield Fault.at(visit, message % names, fix % names, "config", "branches")


@rule("V39", "WARNING")
def variable_that_may_be_unset(subject: Subject) -> Iterator[Fault]:
    """A variable that is unset on some path to its reader."""
    known = supplied(subject.graph)
    written = {name for node in subject.graph.nodes.values() for name in node.outputs()}
    reported = set()
    for reading, origins in _origins(subject):
        name = str(reading.read.path[0])
        if reading.read.optional or name not in known or (reading.visit.node, name) in reported:
            continue
        # A declared variable that no step writes is plainly meant as input, which only a trigger cannot give.
        optional = Origin.OPTIONAL in origins and (name in written or subject.graph.trigger is not None)
        if optional or (Origin.UNSET in origins and not (reading.read.tested and len(origins) == 1)):
            reported.add((reading.visit.node, name))
            message = _("%(id)s reads %(variable)s, which is unset on some path to it.") % _names(reading)
            fix = _(
                "Add it to `variables` with a default, write it on every path, "
                "or end the placeholder with `?`."
            )
            yield _fault(reading, message, fix)


@shared
def _origins(subject: Subject) -> list[tuple[VariableRead, set[Origin]]]:
    """Return each read of a variable, with the origins that its value may have."""

    @cache
    def of(*writes: VariableWrite) -> set[Origin]:
        return {write.origin for write in expand_carried(writes)}

    return [(reading, of(*reading.writes)) for reading in subject.readings]


def _names(reading: VariableRead) -> dict[str, str]:
    return {"id": node_name(reading.visit.node), "variable": str(reading.read.path[0])}


def _fault(reading: VariableRead, message: str, fix: str) -> Fault:
    return Fault(reading.visit.node, message, fix, reading.place)
