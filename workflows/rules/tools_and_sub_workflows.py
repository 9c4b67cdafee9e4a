"""Rules about the tools and the sub-workflows that a definition calls."""

from collections.abc import Iterator
from functools import cache

from django.utils.translation import gettext as _

from workflows.dsl import paths, templates
from workflows.dsl.findings import Suggester
from workflows.dsl.graph import Graph
from workflows.dsl.outlining import AsSubWorkflow
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Site, Subject
from workflows.rules.variables import supplied


@rule("V1")
def unknown_tool(subject: Subject) -> Iterator[Fault]:
    """An unknown tool."""
    suggest, known = Suggester(), cache(lambda: subject.catalog.names_known_to(subject.identity))
    for site, use in subject.tool_uses:
        if subject.catalog.get(use.tool):
            continue
        if clash := subject.catalog.clash(use.tool, subject.identity):
            fix = _("Have an administrator remove or rename all but one of them.")
            yield Fault.at(site, f"{site.name}: {clash}", fix, *use.tool_at)
        else:
            message = _("%(name)s uses %(tool)s, and there is no tool of that name.")
            message %= {"name": site.name, "tool": use.tool}
            yield Fault.at(site, message, suggest(use.tool, known()), *use.tool_at)


@rule("V2")
def disabled_tool(subject: Subject) -> Iterator[Fault]:
    """A disabled tool."""
    for site, use in subject.tool_uses:
        if (tool := subject.catalog.get(use.tool)) and not tool.enabled:
            message = _("%(name)s uses `%(tool)s`, which is switched off.")
            fix = _("Use another tool, or have an administrator enable it.")
            yield Fault.at(site, message % {"name": site.name, "tool": use.tool}, fix, *use.tool_at)


@rule("V10")
def sub_workflow_that_cannot_run(subject: Subject) -> Iterator[Fault]:
    """A sub-workflow with no runnable version, or with a required input unmapped."""
    for site, config in subject.outlined_as(AsSubWorkflow):
        names = {"name": site.name, "workflow": config.reference}
        if (child := subject.workflows.get(config.reference)) is None:
            message = _("%(name)s calls %(workflow)s, which has no version that can run.") % names
            yield Fault.at(
                site,
                message,
                _("Publish it first, or choose another in `workflowId`."),
                "config",
                "workflowId",
            )
            continue
        # The whole map may be one template.
        for key, variable in child.variables.items() if isinstance(config.input_map, dict) else ():
            if variable.required and variable.default is None and key not in config.input_map:
                message = _("%(name)s doesn't give %(workflow)s its required input %(key)s.")
                fix = _("Fill in %(key)s under `inputMap`.") % {"key": key}
                yield Fault.at(site, message % {**names, "key": key}, fix, "config", "inputMap")


@rule("V10")
def input_of_another_type(subject: Subject) -> Iterator[Fault]:
    """An input that the sub-workflow would refuse, whatever is filled in."""
    for site, config, child in _mapped(subject):
        for key, template in config.input_map.items():
            if (variable := child.variables.get(key)) is None or templates.whole(template):
                continue
            if template is None:
                refused = variable.required and variable.default is None
            else:
                refused = variable.expected_type not in (None, paths.json_type(template))
            if refused:
                message = _("%(name)s gives %(workflow)s %(value)s as %(key)s, which it refuses.")
                names = {"name": site.name, "workflow": config.reference, "key": key}
                fix = _(
                    "Give a value of the type `%(type)s`, or one placeholder alone, which keeps its type."
                )
                fix = _("Fill it in.") if template is None else fix % {"type": variable.expected_type}
                message %= {**names, "value": paths.describe(template)}
                yield Fault.at(site, message, fix, "config", "inputMap", key)


@rule("V40", "WARNING")
def input_that_is_not_taken(subject: Subject) -> Iterator[Fault]:
    """A key in `inputMap` that the sub-workflow neither declares nor reads."""
    suggest, taken_by = Suggester(), cache(_taken_by)
    for site, config, child in _mapped(subject):
        if site.caller or (taken := taken_by(child)) is None:
            continue
        returned = {each.path[0] for _place, each in templates.placeholders(config.output_map)}
        for key in config.input_map:
            if key not in taken and key not in returned:
                message = _("%(name)s gives %(key)s to %(workflow)s, which has no such input.")
                message %= {"name": site.name, "key": key, "workflow": config.reference}
                fix = suggest(key, child.variables) if child.variables else _("Remove it from `inputMap`.")
                yield Fault.at(site, message, fix, "config", "inputMap", key)


def _mapped(subject: Subject) -> Iterator[tuple[Site, AsSubWorkflow, Graph]]:
    for site, config in subject.outlined_as(AsSubWorkflow):
        if isinstance(config.input_map, dict) and (child := subject.workflows.get(config.reference)):
            yield site, config, child


def _taken_by(child: Graph) -> set[str] | None:
    """Return the variables that a workflow supplies or reads in code, or None if it may read any."""
    names = supplied(child)
    for node in child.nodes.values():
        if (read := node.config.paths_in_code()) is None:
            return None
        names.update(str(path[0]) for path in read)
    return names
