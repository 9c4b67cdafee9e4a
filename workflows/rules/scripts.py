"""Rules about a script's own code."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, partial

from django.utils.translation import gettext as _

from agent_platform.errors import listing
from workflows.analysis.outline import Visit
from workflows.dsl.findings import Suggester, node_name
from workflows.dsl.graph import Node
from workflows.dsl.outlining import AsLoop
from workflows.nodes.script import ScriptNode
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject
from workflows.rules.variables import locals_around, suggestible, supplied
from workflows.scripts import javascript

UNAVAILABLE_NAMES = "fetch", "require", "tools"


@rule("V22")
def script_that_cannot_run(subject: Subject) -> Iterator[Fault]:
    """A script that calls `tools` or `fetch`, requires a module other than `crypto`, or doesn't parse."""
    fault_in = cache(_fault_in)
    for site, config in subject.everywhere(ScriptNode):
        if fault := fault_in(config.code):
            yield Fault.at(site, f"{site.name}: {fault[0]}", fault[1], "config", "code")


def _fault_in(code: str) -> tuple[str, str] | None:
    """Return the cause and the fix if the script cannot run."""
    if names := javascript.undeclared(code, UNAVAILABLE_NAMES):
        cause = _(
            "The script uses %(names)s, and scripts have no network, no tools and no module but crypto."
        )
        fix = _(
            "Make the call in a tool node before it, such as `http_get`, and read its result from `state`."
        )
        return cause % {"names": listing(names)}, fix
    if error := javascript.syntax_error(code):
        fix = _("Write the body of a function that reads `state.name`, with no import, await or {{…}}.")
        if "crypto.subtle" in code:
            fix = _("Scripts cannot wait for crypto.subtle. Use crypto.createHash or crypto.createHmac.")
        return _("The script doesn't parse. %(cause)s") % {"cause": error}, fix
    return None


@rule("V39", "WARNING")
def script_without_a_source(subject: Subject) -> Iterator[Fault]:
    """A script that reads a variable which nothing before it supplies."""
    # Only a warning, because a run's input may hold more than the workflow declares.
    known, suggest, writers = supplied(subject.graph), Suggester(), _Writers(subject)
    for node, config in subject.nodes(ScriptNode):
        if (locals_ := locals_around(node)) is None:
            continue
        is_supplied = partial(writers.may_supply, node, locals_)
        for name in javascript.looked_up(config.code, ignoring=is_supplied):
            message = _("%(id)s reads state.%(variable)s, and nothing before it supplies that.")
            fix = _("Add it to `variables`, or write it in an earlier node.")
            if name not in known:
                fix += " " + suggest(name, {*filter(is_supplied, suggestible(subject)), *locals_})
            names = {"id": node_name(node), "variable": name[:100]}
            yield Fault(node, message % names, fix, (*node.place, "config", "code"))


class _Writers:
    """Tells which variables may have a value by the time that a node runs."""

    def __init__(self, subject: Subject) -> None:
        graph = subject.graph
        self._given = {*graph.variables, *(graph.trigger.supplies() if graph.trigger else ())}
        self._by_name: defaultdict[str, list[Node]] = defaultdict(list)
        for node in graph.nodes.values():
            for name in node.outputs():
                self._by_name[name].append(node)
        self._loops = cache(_loops_around)
        self._subject = subject

    @cached_property
    def _visits(self) -> dict[Node, Visit]:
        """The step of each reachable node. It is empty while the order of the steps is unknown."""
        if self._subject.preview.faults or self._subject.outlined.too_large:
            return {}
        # Reversed, so that a node's own step replaces its undo.
        return {visit.node: visit for visit in reversed(self._subject.outlined.visits) if not visit.caller}

    def may_supply(self, reader: Node, locals_: set[str], name: str) -> bool:
        if name in locals_ or name in self._given:
            return True
        return any(self._may_precede(writer, reader) for writer in self._by_name[name])

    def _may_precede(self, writer: Node, reader: Node) -> bool:
        if writer not in self._visits or reader not in self._visits:
            return True
        # A loop's later members have run in its earlier rounds.
        is_earlier = self._visits[writer].bit & self._visits[reader].may_follow
        return bool(is_earlier or self._loops(writer) & self._loops(reader))


def _loops_around(node: Node) -> set[Node]:
    loops = set()
    while node.block and node.block.owner:
        node = node.block.owner
        if isinstance(node.outlining, AsLoop):
            loops.add(node)
    return loops
