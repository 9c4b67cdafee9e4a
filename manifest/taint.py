"""Traces data from outside to the arguments, prompts and questions that it reaches."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from django.utils.translation import gettext_noop

from manifest.outline import Outline, OutlineStep, OutlineValue, SinkKind
from manifest.schemas import UntrustedInput
from tools.changes import Phrase

MAX_VIA = 12

_SUMMARIES = {
    SinkKind.TOOL_ARG: gettext_noop("Outside data in %(source)s reaches the argument %(arg)s of %(step)s."),
    SinkKind.LLM_PROMPT: gettext_noop("Outside data in %(source)s reaches the prompt of %(step)s."),
    SinkKind.RETRIEVAL_QUERY: gettext_noop("Outside data in %(source)s reaches the query of %(step)s."),
    SinkKind.LOOP_ITEMS: gettext_noop("Outside data in %(source)s decides the items of %(step)s."),
    SinkKind.SCRIPT_SANDBOX: gettext_noop("Outside data in %(source)s is read by the script %(step)s."),
    SinkKind.SUB_WORKFLOW_INPUT: gettext_noop(
        "Outside data in %(source)s reaches the input %(arg)s of %(step)s."
    ),
    SinkKind.APPROVAL_TEXT: gettext_noop(
        "Outside data in %(source)s reaches what the approver reads at %(step)s."
    ),
}


class _Origin(NamedTuple):
    source: OutlineValue
    via: tuple[str, ...] = ()


class Flow(NamedTuple):
    step: OutlineStep
    entry: UntrustedInput


def trace(outline: Outline) -> list[Flow]:
    """Return a flow for each sink and each kind of source that reaches it, from the nearest such source."""
    dependents, sources = _dependents(outline)
    origins = {kind: _spread(values, dependents) for kind, values in sorted(sources.items())}
    return [flow for step in outline.steps for flow in _flows_into(step, origins)]


def _dependents(
    outline: Outline,
) -> tuple[dict[OutlineValue, list[OutlineValue]], dict[str, list[OutlineValue]]]:
    """Map each value that leads to a sink to the values made from it, and list the sources by kind."""
    dependents: dict[OutlineValue, list[OutlineValue]] = {
        value: [] for step in outline.steps for values in step.sinks.values() for value in values
    }
    sources = defaultdict(list)
    queue = list(dependents)
    for value in queue:
        if value.source:
            sources[value.source].append(value)
        for earlier in value.made_from:
            if earlier not in dependents:
                dependents[earlier] = []
                queue.append(earlier)
            dependents[earlier].append(value)
    return dependents, sources


def _spread(
    sources: list[OutlineValue], dependents: dict[OutlineValue, list[OutlineValue]]
) -> dict[OutlineValue, _Origin]:
    origins = {source: _Origin(source) for source in sources}
    queue = list(sources)
    for value in queue:
        source, via = origins[value]
        for later in dependents[value]:
            if later not in origins:
                passed = (later.step.path,) if later.step and via[-1:] != (later.step.path,) else ()
                origins[later] = _Origin(
                    source,
                    via + passed if len(via) < MAX_VIA else (*via[: MAX_VIA - 2], "…", *(via + passed)[-1:]),
                )
                queue.append(later)
    return origins


def _flows_into(step: OutlineStep, origins: dict[str, dict[OutlineValue, _Origin]]) -> Iterator[Flow]:
    for (sink_kind, argument), values in step.sinks.items():
        for source_kind, tainted in origins.items():
            if origin := next((tainted[value] for value in values if value in tainted), None):
                names: dict[str, str | int] = {
                    "source": origin.source.variable,
                    "arg": argument,
                    "step": step.name,
                }
                entry = UntrustedInput(
                    source_kind=source_kind,
                    source_var=origin.source.variable,
                    sink_kind=sink_kind,
                    sink_node_id=step.node_id,
                    sink_path=step.path,
                    sink_arg=argument,
                    via=list(origin.via),
                    summary=Phrase(_SUMMARIES[sink_kind], names),
                )
                yield Flow(step, entry)
