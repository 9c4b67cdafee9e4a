"""Rules about what a condition compares."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.guards import jsontext
from workflows.dsl import comparison, paths, templates
from workflows.dsl.conditions import ORDERING, Condition, how_to_order
from workflows.dsl.fields import Model
from workflows.dsl.paths import Path
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject

# A value of each declared type. Text has none, as it may spell a number or a date.
_EXAMPLES: dict[str | None, Any] = {"number": 0, "boolean": True, "object": {}, "array": []}


@rule("V41", "WARNING")
def ordering_that_always_fails(subject: Subject) -> Iterator[Fault]:
    """A condition that orders by a value without an order, by unlike bounds, or by another kind of value
    than its variable is declared as."""
    graph = subject.graph
    written = {name for node in graph.nodes.values() for name in (*node.outputs(), *node.config.locals())}
    inputs: dict[Path, list[Any]] = {
        (key,): [_EXAMPLES[variable.expected_type]]
        for key, variable in graph.variables.items()
        if variable.expected_type in _EXAMPLES and key not in written
    }
    configs: list[tuple[Any, Any, Path]] = [(node, node.config, node.place) for node in graph.nodes.values()]
    for node, config, place in [*configs, (None, graph.trigger, ("trigger",))]:
        for within, condition in _orderings(config, (*place, "config")) if config else ():
            values = [*inputs.get(paths.parse(condition.var), []), *_literals(condition)]
            if any(comparison.sort_keys(values[0], each) is None for each in values):
                message = _(
                    "%(var)s `%(op)s` %(value)s fails whenever it is tested: these cannot be compared."
                )
                names = {
                    "var": condition.var,
                    "op": condition.op,
                    "value": jsontext.dumps(condition.value)[:130],
                }
                yield Fault(node, message % names, how_to_order(), (*within, "value"))


def _orderings(model: Model, place: Path) -> Iterator[tuple[Path, Condition]]:
    if isinstance(model, Condition) and model.op in ORDERING:
        yield place, model
    for keys, part in model.parts():
        yield from _orderings(part, (*place, *keys))


def _literals(condition: Condition) -> list[Any]:
    operand = condition.operand
    operands = operand if condition.op == "between" and isinstance(operand, list) else [operand]
    return [each for each in operands if not any(templates.placeholders(each))]
