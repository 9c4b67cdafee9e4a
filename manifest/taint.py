"""Where text from outside ends up."""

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


class _Trail(NamedTuple):
    source: OutlineValue
    via: tuple[str, ...] = ()


class Flow(NamedTuple):
    step: OutlineStep
    entry: UntrustedInput


def trace(outline: Outline) -> list[Flow]:
    """For each sink and each kind of source that reaches it, the nearest such source."""
    feeds, sources = _feeding(outline)
    trails = {kind: _spread(values, feeds) for kind, values in sorted(sources.items())}
    return [flow for step in outline.steps for flow in _flows_into(step, trails)]


def _feeding(
    outline: Outline,
) -> tuple[dict[OutlineValue, list[OutlineValue]], dict[str, list[OutlineValue]]]:
    """For every value that leads to a sink, the values made from it; and the sources among them."""
    feeds: dict[OutlineValue, list[OutlineValue]] = {
        value: [] for step in outline.steps for values in step.sinks.values() for value in values
    }
    sources = defaultdict(list)
    queue = list(feeds)
    for value in queue:
        if value.source:
            sources[value.source].append(value)
        for earlier in value.made_from:
            if earlier not in feeds:
                feeds[earlier] = []
                queue.append(earlier)
            feeds[earlier].append(value)
    return feeds, sources


def _spread(
    sources: list[OutlineValue], feeds: dict[OutlineValue, list[OutlineValue]]
) -> dict[OutlineValue, _Trail]:
    trails = {source: _Trail(source) for source in sources}
    queue = list(sources)
    for value in queue:
        source, via = trails[value]
        for later in feeds[value]:
            if later not in trails:
                passed = (later.step.path,) if later.step and via[-1:] != (later.step.path,) else ()
                trails[later] = _Trail(
                    source,
                    via + passed if len(via) < MAX_VIA else (*via[: MAX_VIA - 2], "…", *(via + passed)[-1:]),
                )
                queue.append(later)
    return trails


def _flows_into(step: OutlineStep, trails: dict[str, dict[OutlineValue, _Trail]]) -> Iterator[Flow]:
    for (sink_kind, argument), values in step.sinks.items():
        for source_kind, tainted in trails.items():
            if trail := next((tainted[value] for value in values if value in tainted), None):
                names: dict[str, str | int] = {
                    "source": trail.source.variable,
                    "arg": argument,
                    "step": step.name,
                }
                entry = UntrustedInput(
                    source_kind=source_kind,
                    source_var=trail.source.variable,
                    sink_kind=sink_kind,
                    sink_node_id=step.node_id,
                    sink_path=step.path,
                    sink_arg=argument,
                    via=list(trail.via),
                    summary=Phrase(_SUMMARIES[sink_kind], names),
                )
                yield Flow(step, entry)
