"""What one step reads, calls, writes and leads to."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.validation import format_path
from manifest.outline import Call, Result, SinkKind, SourceKind
from tools.catalog import Catalog
from tools.changes import ChangeKind
from workflows import javascript
from workflows.dsl.fields import Read
from workflows.dsl.graph import Broken, Fail, Node
from workflows.nodes.base import StepNode
from workflows.nodes.confirm import Gate
from workflows.nodes.rule import RuleNode
from workflows.nodes.script import ScriptNode
from workflows.nodes.tool import ToolNode
from workflows.nodes.wait import WaitNode
from workflows.outlining import contents, routes
from workflows.outlining.contents import Lookup
from workflows.outlining.surveys import Place, Reading, Survey, Visit, facts_of, sink
from workflows.outlining.variables import Fact
from workflows.outlining.ways import Way, union

# What the platform says of its own tables, forms and rows when it writes them is no text from outside.
_FROM_OUTSIDE = (ChangeKind.GENERIC_TOOL, ChangeKind.DATA_INTERFACE)


class Steps:
    def __init__(self, survey: Survey, catalog: Catalog, *, live: bool) -> None:
        self._survey = survey
        self._catalog = catalog
        self._live = live

    def perform(self, visit: Visit, place: Place, way: Way) -> tuple[Way, Fact]:
        """The way on after it has written; and what anything that it writes is made from."""
        config, lookup = visit.node.config, partial(place.variables.read, way=way)
        part = () if isinstance(config, Fail) else ("config",)
        readings = self._survey.read(visit, _reads(visit.node), place, way, part)
        model = Fact("", visit, facts_of(readings))
        if isinstance(config, ToolNode):
            self._call(visit, config.tool_id, config.args, readings, lookup)
            if not (tool := self._catalog.get(config.tool_id)) or tool.kind in _FROM_OUTSIDE:
                model.source = SourceKind.TOOL_RESULT
        elif isinstance(config, Broken):
            self._survey.leave_open(visit, _("Its type or its settings are not valid."))
        elif isinstance(config, StepNode):
            self._declared(visit, config, readings, lookup, model)
        if isinstance(config, ScriptNode) and javascript.names_read(config.code) is None:
            model.made_from = tuple(place.variables.everything())
            sink(visit, SinkKind.SCRIPT_SANDBOX, "code", model.made_from)
            self._survey.glimpsed.update(place.variables.everything())
        for fact, surely in self._writes(visit, model, lookup):
            way = place.variables.write(fact, way, surely=surely)
        return way, model

    def legs(self, visit: Visit, place: Place, way: Way) -> Iterator[tuple[Node | None, Way]]:
        """Where a step that succeeded leads."""
        node, lookup = visit.node, partial(place.variables.read, way=way)
        if not isinstance(node.config, RuleNode):
            yield from ((each, way) for each in (node.next, *node.cases.values(), node.default))
            return
        unapproved = routes.when_refused(node.config, lookup)
        answers = (fact for read in node.config.reads() for fact in lookup(str(read.path[0])))
        gates = union(fact.step.bit for fact in answers if fact.step and fact.refusals)
        if self._live:
            chosen = routes.possible(node.config, lookup)
        else:
            chosen = [*(branch.target for branch in node.config.branches), node.config.default]
        for route in dict.fromkeys(chosen):
            yield node.follow(route), way if route in unapproved else way._replace(gates=gates or way.gates)

    def undo(self, visit: Visit, place: Place, way: Way) -> None:
        """An undo is a step that only a failure leads to, and that leads nowhere."""
        node = visit.node
        if not (compensation := node.spec.compensation):
            return
        visit.has_undo = True
        undo = self._survey.visit(node, place, way._replace(failing=True, gates=visit.gated_by), "#undo")
        if compensation.compensate_ref:
            readings = self._survey.read(undo, compensation.reads(), place, way, ("compensation",))
            lookup = partial(place.variables.read, way=way)
            self._call(undo, compensation.compensate_ref, compensation.before_image, readings, lookup)
        if call := undo.call or visit.call:
            undo.call = Call(call.name, call.tool, call.args, undoes=visit, builtin=compensation.builtin)

    def _call(self, visit: Visit, name: str, args: Any, readings: list[Reading], lookup: Lookup) -> None:
        tool = self._catalog.get(name)
        if tool is None:
            self._survey.leave_open(visit, _("There is no tool named %(name)s.") % {"name": name})
        visit.call = Call(
            name, tool, contents.arguments(args, lookup, tool.url_args if tool else frozenset())
        )
        for place, same in groupby(readings, lambda each: each.read.place[1:]):
            sink(visit, SinkKind.TOOL_ARG, format_path(place), facts_of(same))

    def _declared(
        self, visit: Visit, config: StepNode, readings: list[Reading], lookup: Lookup, model: Fact
    ) -> None:
        """For every other node, plug-ins' too: what its class says of it."""
        model.source = config.source
        for key, same in groupby(readings, lambda each: str(each.read.place[0])):
            if key in config.sinks:
                sink(visit, config.sinks[key], key, facts_of(same))
        if isinstance(config, Gate):
            visit.approval = contents.filled(config.outlined(), lookup)
        elif isinstance(config, WaitNode):
            visit.wait = contents.filled(config.outlined(), lookup)
        elif config.effect.writes or type(config).effect_in is not StepNode.effect_in:
            settings = contents.filled(visit.node.spec.config, lookup)
            visit.call = Call(config.type_name, None, settings)
            sink(visit, SinkKind.TOOL_ARG, "config", facts_of(readings))

    def _writes(self, visit: Visit, model: Fact, lookup: Lookup) -> Iterator[tuple[Fact, bool]]:
        node, config = visit.node, visit.node.config
        refusals = config.refusals(node.id) if isinstance(config, Gate) else {}
        for name in config.outputs(node.id):
            fact = Fact(name, visit, node=node, content=contents.unknown((name,)))
            if isinstance(config, Gate):
                fact.refusals = refusals.get(name, ())
            elif not isinstance(config, WaitNode) or name == config.output_var:
                fact.made_from, fact.source = model.made_from, model.source
            if isinstance(config, ToolNode):
                fact.content = Result(name, visit)
            yield fact, not isinstance(config, Broken)
        for name in config.edits() if isinstance(config, Gate) else ():
            before = lookup(name)
            fact = Fact(name, visit, tuple(before), node=node, content=contents.unknown((name,)))
            # The person who is being asked sees the value as it stands.
            asked_now = self._live and visit.number == 0
            if asked_now:
                fact.content, fact.firm = before[0].content, False
            yield fact, asked_now


def _reads(node: Node) -> Iterator[Read]:
    yield from node.config.reads()
    if isinstance(node.config, ScriptNode):
        for name in sorted(javascript.names_read(node.config.code) or ()):
            yield Read(("code",), (name,), optional=True)
