"""What can still follow a step of a run, with the values that the run has settled."""

from collections.abc import Mapping

from tools.catalog import Catalog
from workflows.dsl.graph import Graph
from workflows.dsl.paths import MISSING
from workflows.interpreter.tree import Task
from workflows.nodes.parallel import ParallelNode
from workflows.nodes.sub_workflow import SubWorkflowNode
from workflows.outlining import contents
from workflows.outlining.loops import written_within
from workflows.outlining.surveys import Place, Survey
from workflows.outlining.variables import Fact, Origin, Variables
from workflows.outlining.walker import Walker
from workflows.outlining.ways import Exits, Way, either


def survey_from(task: Task, workflows: Mapping[str, Graph], catalog: Catalog) -> Survey:
    """The step itself, the rest of its item or branch, and what follows each block around it.

    Other items and branches go their own way whatever happens here, and are left out.
    """
    walker = Walker(workflows, catalog, live=True)
    with walker:
        place = _place(walker, task)
        exits = walker.block([(task.node, Way())], place)
        while parent := task.parent:
            walker.conclude(exits)
            place, exits = _leave(walker, task, place, exits)
            task = parent
        walker.conclude(exits)
    return walker.survey


def _leave(walker: Walker, task: Task, inside: Place, exits: Exits) -> tuple[Place, Exits]:
    assert task.parent
    node, place = task.parent.node, _place(walker, task.parent)
    anywhere = Way(may=(1 << len(walker.survey.visits)) - 1)
    visit = walker.survey.visit(node, place, anywhere)
    failed = _unsettle(written_within(node.blocks, *node.config.locals()), place, anywhere)
    if isinstance(node.config, SubWorkflowNode):
        outcome = walker.back_from(visit, node.config, exits, inside, place)
    else:
        ends = exits.all + [anywhere] * task.strand.child.tolerated
        outcome = Exits([_joined(task, inside, place, either(ends), failed)] if ends else [])
    onward = Exits()
    legs = walker.leave(visit, place, outcome, failed, Fact("", visit), onward)
    rest = walker.block(legs, place)
    return place, Exits(rest.ended, onward.stopped + rest.stopped)


def _joined(task: Task, inside: Place, place: Place, end: Way, failed: Way) -> Way:
    assert task.parent
    node, own = task.parent.node, task.strand.child.block
    way = end._replace(facts=failed.facts, covered=failed.covered, gates=0, failing=False)
    if isinstance(node.config, ParallelNode):
        elsewhere = set(written_within([block for block in node.blocks if block is not own]))
        for name in written_within([own]):
            if name not in elsewhere and len(facts := inside.variables.read(name, end)) == 1:
                way = place.variables.write(Fact(name, content=facts[0].content, firm=facts[0].firm), way)
    return _unsettle(node.config.outputs(node.id), place, way)


def _unsettle(names: list[str], place: Place, way: Way) -> Way:
    for name in names:
        way = place.variables.write(Fact(name, content=contents.unknown((name,))), way)
    return way


def _place(walker: Walker, task: Task) -> Place:
    def initial(name: str) -> Fact:
        return Fact(name, origin=Origin.GIVEN, content=task.state.get(name, MISSING))

    variables = Variables(walker.survey.ledger, task.graph, initial)
    return Place(task.graph, variables, task.strand.prefix, _pattern(task))


def _pattern(task: Task) -> str:
    if (parent := task.parent) is None:
        return ""
    label = (
        task.strand.child.label if isinstance(parent.node.config, ParallelNode | SubWorkflowNode) else "[*]"
    )
    return f"{_pattern(parent)}{parent.node.id}{label}/"
