"""Rules about steps that read a variable as if it had another shape than it was written with."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from django.utils.translation import gettext as _

from agent_platform.errors import listing
from agent_platform.validation import format_path
from tools.catalog import Catalog
from workflows.analysis.outline import VariableRead, Visit
from workflows.analysis.outline.variables import Origin, VariableWrite, expand_carried
from workflows.dsl import schema_paths
from workflows.dsl.findings import Suggester, node_name
from workflows.dsl.outlining import AsLoop
from workflows.dsl.paths import Path
from workflows.dsl.schema_paths import Shape
from workflows.nodes.script import ScriptNode
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject, shared


class PossibleValues(NamedTuple):
    """The shapes that a variable may have, and the names of the steps that may have written it."""

    shapes: list[Shape]
    writers: str


@rule("V26")
def page_taken_for_an_array(subject: Subject) -> Iterator[Fault]:
    """A script or an `itemsVar` that treats a `{list, total}` result as an array."""
    message = _(
        "%(id)s takes %(value)s for an array, in `%(use)s`, and it is {list, total}, from %(writers)s."
    )
    for reading, written in _reads_with_shapes(subject):
        config, (root, *rest) = reading.visit.node.config, reading.read.path
        shapes = _shapes_at(written.shapes, tuple(rest))
        if not shapes or not all(
            {"list", "total"} <= {*shape.keys} and not shape.may_be("array") for shape in shapes
        ):
            continue
        value, use = format_path(reading.read.path), None
        if isinstance(config, ScriptNode) and reading.read.place == ("code",):
            value, use = f"state.{root}", config.array_use(str(root))
        elif isinstance(loop := reading.visit.node.outlining, AsLoop) and reading.read.path == loop.items:
            use = loop.items_key if reading.read.place == (loop.items_key,) else None
        if use:
            names = {
                "id": node_name(reading.visit.node),
                "value": value,
                "use": use[:100],
                "writers": written.writers,
            }
            yield Fault(reading.visit.node, message % names, _("Use %(value)s.list.") % names, reading.place)


@rule("V35")
def key_that_no_writer_gives(subject: Subject) -> Iterator[Fault]:
    """A key, in a template or a condition, that the closed schema of every step that may write it lacks."""
    message, suggest = (
        _("%(id)s reads %(path)s, and %(holder)s, from %(writers)s, never has %(key)s."),
        Suggester(),
    )
    for reading, (shapes, writers) in _reads_with_shapes(subject):
        # A person may add the key that a gate lets them edit.
        path = reading.read.path[:-1] if reading.read.place[0] == "editable" else reading.read.path
        for depth, part in enumerate(path[1:], 1):
            if not (inner := schema_paths.inside(shapes, part)):
                names = {"id": node_name(reading.visit.node), "path": format_path(path), "writers": writers}
                names |= {"holder": format_path(path[:depth]), "key": format_path([part])}
                fix = _fix_for(shapes, part, suggest) % names
                yield Fault(reading.visit.node, message % names, fix, reading.place)
                break
            shapes = inner


def _fix_for(shapes: list[Shape], wrong: str | int, suggest: Suggester) -> str:
    if keys := {key for shape in shapes for key in shape.keys}:
        return suggest(str(wrong), keys).replace("%", "%%")
    if any(shape.may_be("array") for shape in shapes):
        return _("It is a list. Take an element, as in %(holder)s[0], or work on it in a script.")
    return _("Read %(holder)s itself.")


def _shapes_at(shapes: list[Shape], path: Path) -> list[Shape]:
    for part in path:
        shapes = schema_paths.inside(shapes, part)
    return shapes


@shared
def _reads_with_shapes(subject: Subject) -> list[tuple[VariableRead, PossibleValues]]:
    """Return the reads for which every possible writer has a schema, each with the possible shapes."""
    written = _ShapeFinder(subject.catalog).written
    return [(reading, found) for reading in subject.readings if (found := written(*reading.writes))]


class _ShapeFinder:
    """Works out the shapes of variables from the schemas of the steps that write them."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._by_tool: dict[str, list[Shape]] = {}
        # Many readers have the same writers.
        self.written, self._shapes = cache(self._written), cache(self._shapes_of)

    def _written(self, *writes: VariableWrite) -> PossibleValues | None:
        shapes: dict[Shape, None] = {}
        writers = set()
        for write in expand_carried(writes):
            if write.origin not in (Origin.UNSET, Origin.CLASH):
                if not (write.step and (own := self._shapes(write))):
                    return None
                shapes.update(dict.fromkeys(own))
                writers.add(node_name(write.node) if write.node else write.step.name)
        return PossibleValues(list(shapes), listing(writers, most=5)) if shapes else None

    def _shapes_of(self, write: VariableWrite) -> list[Shape]:
        """Return the shapes that a write may have, or none if it may be anything."""
        if write.origin is Origin.GIVEN:
            return self._item_shapes(write)
        if write.node is None or write.variable == write.node.error_variable:
            return []
        name = next((use.tool for use in write.node.tool_uses if use.output == write.variable), None)
        if name is None:
            schema = write.node.config.schema_of(write.variable)
            return schema_paths.of(schema) if schema else []
        if name not in self._by_tool and (tool := self._catalog.get(name)):
            self._by_tool[name] = schema_paths.of(tool.result_schema)
        return self._by_tool.get(name, [])

    def _item_shapes(self, write: VariableWrite) -> list[Shape]:
        loop = write.step.node.outlining if isinstance(write.step, Visit) else None
        if not (isinstance(loop, AsLoop) and loop.items and write.variable == loop.item_var):
            return []
        items = self.written(*write.made_from)
        return _shapes_at(items.shapes, (*loop.items[1:], 0)) if items else []
