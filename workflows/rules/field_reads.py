"""Finds the templates and conditions that read a missing field of a record, such as a form's row.

A record is an object that the schema of a tool's result, or of a trigger's payload, marks with
`x-fields-from`. The mark's value is the argument, or the trigger's setting, that names the resource.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from agent_platform.resources import Part, Reference
from agent_platform.validation import format_path
from tools.registry import marked_args
from workflows.analysis.needs import references_of, references_of_trigger
from workflows.analysis.outline import VariableRead, Visit
from workflows.analysis.outline.variables import Origin, VariableWrite, expand_carried
from workflows.dsl.findings import node_name
from workflows.dsl.outlining import AsLoop
from workflows.dsl.paths import Path
from workflows.rules.missing_resources import Shortfall, missing_part
from workflows.rules.subject import Fault, Subject


class _Record(NamedTuple):
    """A place within a variable that holds a record of a resource."""

    path: Path
    """The keys that lead to it from the variable. `*` stands for each item of a list."""
    reference: Reference
    visit: Visit | None
    """The step that read it, or None for the trigger."""


def reads_of_missing_fields(subject: Subject) -> Iterator[Fault]:
    """Yield a fault for each read that misses whichever step wrote the variable. An optional one warns."""
    records_in = _RecordFinder(subject).records_in
    for reading in subject.readings:
        read, node = reading.read, reading.visit.node
        # A person may add the key that a gate lets them edit.
        if len(read.path) < 2 or read.place[0] == "editable":
            continue
        if shortfall := _lacking_in_all(subject, reading, records_in(*reading.writes)):
            names = {"id": node_name(node), "path": format_path(read.path), "cause": shortfall.cause}
            message = _("%(id)s reads %(path)s. %(cause)s") % names
            yield Fault(node, message, shortfall.fix, reading.place, "WARNING" if read.optional else None)


def _lacking_in_all(
    subject: Subject, reading: VariableRead, choices: list[list[_Record]]
) -> Shortfall | None:
    """Return the last shortfall, if in each of the values the read leads to a field that a record lacks."""
    keys, shortfall = reading.read.path[1:], None
    for records in choices:
        record = next((each for each in records if _leads_into(keys, each.path)), None)
        if record is None or not isinstance(field := keys[len(record.path)], str):
            return None
        shortfall = missing_part(subject, record.reference, record.visit, Part(field, reading.place))
        if shortfall is None:
            return None
    return shortfall


def _leads_into(keys: Path, path: Path) -> bool:
    return len(keys) > len(path) and _any_item(keys[: len(path)]) == path


def _any_item(keys: Path) -> Path:
    return tuple("*" if isinstance(key, int) else key for key in keys)


class _RecordFinder:
    """Works out where the variables hold records, from the steps that write them."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        # Many readers have the same writers.
        self.records_in, self._of_write = cache(self._records_in), cache(self._records_of)
        self._marks_of_tool = cache(self._marks_of)

    def _records_in(self, *writes: VariableWrite) -> list[list[_Record]]:
        """Return the records in each value that a variable may have. It is empty if one has none."""
        values = (each for each in expand_carried(writes) if each.origin not in (Origin.UNSET, Origin.CLASH))
        found = []
        for write in values:
            if not (records := self._of_write(write)):
                return []
            found.append(records)
        return found

    def _records_of(self, write: VariableWrite) -> list[_Record]:
        if not isinstance(visit := write.step, Visit):
            return self._of_payload(write)
        if write.origin is Origin.GIVEN:
            return self._of_item(write, visit)
        uses = write.node.tool_uses if write.node else []
        use = next((each for each in uses if each.output == write.variable), None)
        if not (write.node and use and (marks := self._marks_of_tool(use.tool))):
            return []
        named = references_of(write.node, self._subject.catalog)
        return _marked(marks, (reference for reference, its_use in named if its_use == use), visit)

    def _marks_of(self, tool_name: str) -> list[tuple[Path, Any]]:
        tool = self._subject.catalog.declared(tool_name)
        return list(marked_args(tool.result_schema, "x-fields-from")) if tool else []

    def _of_payload(self, write: VariableWrite) -> list[_Record]:
        graph = self._subject.graph
        if not (graph.trigger and write.source and write.variable == graph.trigger.input_var):
            return []
        marks = marked_args(graph.trigger.payload, "x-fields-from")
        return _marked(marks, references_of_trigger(graph), None)

    def _of_item(self, write: VariableWrite, visit: Visit) -> list[_Record]:
        loop = visit.node.outlining
        if not (isinstance(loop, AsLoop) and loop.items and write.variable == loop.item_var):
            return []
        lists, item = self.records_in(*write.made_from), _any_item((*loop.items[1:], 0))
        # Where several steps may have written the list, nothing is said of its items.
        records = lists[0] if len(lists) == 1 else []
        return [
            each._replace(path=each.path[len(item) :]) for each in records if each.path[: len(item)] == item
        ]


def _marked(
    marks: Iterable[tuple[Path, Any]], references: Iterable[Reference], visit: Visit | None
) -> list[_Record]:
    """Pair each marked place with the reference that stands under the mark's key, unless it is a template."""
    by_key = {each.place[-1]: each for each in references if not each.templated}
    return [
        _Record(path, by_key[key], visit) for path, key in marks if isinstance(key, str) and key in by_key
    ]
