"""A trial's mocks: answers to waits (`answers` in the request), and outputs of nodes (`pinned`)."""

import re
from collections.abc import Callable, Iterator
from itertools import product, zip_longest
from typing import Any, Generic, NamedTuple, TypeVar

from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.errors import PlatformError, listing, suggestion
from workflows.analysis.outline.block_variables import written_within
from workflows.analysis.plans import Plan
from workflows.dsl import paths
from workflows.dsl.fields import Writes
from workflows.dsl.graph import Node
from workflows.dsl.nesting import inner_blocks
from workflows.dsl.outlining import AsLoop, AsParallel, AsWait
from workflows.interpreter.flows import Done
from workflows.interpreter.tree import NodeTask
from workflows.nodes.gate import Gate, invalid_feedback

T = TypeVar("T")

_LABEL = re.compile(r"\[(?:\d+|\*)\]$")


class Mock(NamedTuple, Generic[T]):
    place: str
    """Its key in the request, such as `answers.ask`."""
    value: T


class Mocks(Generic[T]):
    """Finds a step's mock by its path or its node's id. `[*]` matches any item. The most exact key wins."""

    def __init__(self, name: str, given: dict[str, Any], plan: Plan, read: Callable[[Node, Any], T]) -> None:
        self.unused: dict[str, None] = {}
        self._by_node: dict[Node, dict[str, Mock[T]]] = {}
        for typed, value in given.items():
            key, place = "".join(typed.split()).lower(), f"{name}.{surrogates.escape(typed[:200])}"
            self.unused[place] = None
            try:
                for node in [_at_path(key, plan)] if "/" in key else _with_id(key, plan):
                    mock = Mock(place, read(node, value))
                    if (first := self._by_node.setdefault(node, {}).setdefault(key, mock)) is not mock:
                        raise _invalid(_("It names the same step as %(other)s.") % {"other": first.place})
            except PlatformError as error:
                raise located(place, error) from None

    def has(self, task: NodeTask) -> bool:
        return self._find(task) is not None

    def take(self, task: NodeTask) -> Mock[T] | None:
        if mock := self._find(task):
            self.unused.pop(mock.place, None)
        return mock

    def _find(self, task: NodeTask) -> Mock[T] | None:
        if not (mocks := self._by_node.get(task.node)):
            return None
        return next((mocks[key] for key in (*_spellings(task.path), task.node.id) if key in mocks), None)


def located(place: str, error: PlatformError) -> PlatformError:
    """Return the error with the key of the mock that caused it."""
    data = [{"path": place, "message": error.message}]
    return PlatformError(error.code, f"{place}: {error.message}", data=data)


def _spellings(path: str) -> Iterator[str]:
    segments = (dict.fromkeys([each, _LABEL.sub("[*]", each)]) for each in path.split("/"))
    return map("/".join, product(*segments))


def _with_id(node_id: str, plan: Plan) -> list[Node]:
    """Return the definition's node with this id or, if it has none, those of its sub-workflows."""
    if node_id in plan.graph.nodes:
        return [plan.graph.nodes[node_id]]
    graphs = plan.graph, *plan.workflows.values()
    if found := [graph.nodes[node_id] for graph in graphs if node_id in graph.nodes]:
        return list(dict.fromkeys(found))
    raise _unknown(node_id, {each for graph in graphs for each in graph.nodes})


def _at_path(path: str, plan: Plan) -> Node:
    nodes, segments = plan.graph.top.members, path.split("/")
    for segment, following in zip_longest(segments, segments[1:]):
        members = {node.segment: node for node in nodes}
        if (node := members.get(node_id := _LABEL.sub("", segment))) is None:
            raise _unknown(node_id, set(members))
        to_a_member = following is not None and all(following != step.segment for step in node.call_steps)
        labelled = to_a_member and isinstance(node.outlining, AsLoop | AsParallel)
        if labelled != (segment != node_id):
            message = _("Write %(id)s[0] for one, or %(id)s[*] for all.") if labelled else _("Write %(id)s.")
            raise _invalid(_("This is not a step's path.") + " " + message % {"id": node_id})
        nodes = [
            *(each for block in inner_blocks(node, plan.workflows) for each in block.members),
            *node.call_steps,
        ]
    assert node
    return node


def _unknown(node_id: str, known: set[str]) -> PlatformError:
    facts = {"id": surrogates.escape(node_id[:100]), "fix": suggestion(node_id, known)}
    return PlatformError("WORKFLOW_NODE_NOT_FOUND", _("There is no node %(id)s here. %(fix)s") % facts)


def _invalid(message: str) -> PlatformError:
    return PlatformError("REQUEST_INVALID", message)


# Answers


def read_answer(node: Node, given: Any) -> Any:
    """Check a mocked answer, as far as is possible before its gate opens, and return it."""
    config = node.config
    if isinstance(config, Gate):
        editable = dict.fromkeys(config.editable_paths())
        as_answer(node, {"approveVar": config.approve_var, "editable": editable}, given)
    elif not (isinstance(node.outlining, AsWait) and node.outlining.for_event):
        raise _invalid(_("Only a gate or a wait for an event takes an answer. Put this under pinned."))
    return given


def as_answer(node: Node, terms: dict[str, Any], given: Any) -> dict[str, Any]:
    """Convert a mocked answer to the form that the node's `resume` takes."""
    config = node.config
    if not isinstance(config, Gate):
        return {"payload": given}
    if not isinstance(given, dict):
        raise invalid_feedback(_('Give an object, such as {"%(key)s": true}.') % {"key": config.approve_var})
    return config.mocked_answer(terms, given)


# Outputs


def read_output(node: Node, given: Any) -> Done:
    config = node.config
    outputs = config.outputs(node.id)
    if (routes := config.routes()) is not None:
        route = _route(routes, given)
        return Done(dict.fromkeys(outputs, route), route=route)
    writes = _variables(node, given)
    done = Done(writes)
    if isinstance(config, Gate):
        if not isinstance(approved := writes.get(config.approve_var), bool):
            raise _invalid(
                _("Give the decision, as true or false under %(key)s.") % {"key": config.approve_var}
            )
        done = config.decided(approved, writes)
    if unset := [name for name in outputs if name not in writes]:
        done.warnings = (_("The pinned output leaves out %(names)s.") % {"names": listing(unset)},)
    return done


def _route(routes: list[str], given: Any) -> str:
    if not isinstance(given, str):
        raise _invalid(_("Give a route, as text. %(fix)s") % {"fix": suggestion("", routes)})
    alike = [given] if given in routes else [r for r in routes if r.casefold() == given.strip().casefold()]
    if len(alike) != 1:
        facts = {"route": surrogates.escape(given[:100]), "fix": suggestion(given, routes)}
        raise _invalid(_("There is no route %(route)s. %(fix)s") % facts)
    return alike[0]


def _variables(node: Node, given: Any) -> dict[str, Any]:
    """Return a mock's writes. It is read as an object of variables if it can be, else as the main output."""
    config = node.config
    names = {*config.outputs(node.id), *node.edits(), *written_within(node.blocks, *config.locals())}
    main = next((name for _key, name in config.marked(Writes) if isinstance(name, str)), None)
    several = main is None or len(names) > 1
    if several and isinstance(given, dict) and given.keys() <= names and (given or main is None):
        return given
    if main is not None and not (isinstance(config, Gate) and isinstance(given, dict)):
        return {main: given}
    facts = {"names": listing(names), "value": paths.describe(given)}
    raise _invalid(_("Give an object of the variables that it writes (%(names)s), not %(value)s.") % facts)
