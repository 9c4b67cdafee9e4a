"""Rules about what a definition names outside itself."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from workflows.dsl.graph import Node
from workflows.dsl.paths import Path
from workflows.nodes.sub_workflow import SubWorkflowNode
from workflows.nodes.tool import ToolNode
from workflows.rules.registry import Fault, Subject, rule


def named_tools(subject: Subject) -> Iterator[tuple[Node, str, Path]]:
    for node in subject.graph.nodes.values():
        if isinstance(node.config, ToolNode):
            yield node, node.config.tool_id, (*node.place, "config", "toolId")
        if node.spec.compensation and node.spec.compensation.compensate_ref:
            yield node, node.spec.compensation.compensate_ref, (*node.place, "compensation", "compensate_ref")


@rule("V1")
def unknown_tool(subject: Subject) -> Iterator[Fault]:
    """An unknown tool."""
    for node, name, place in named_tools(subject):
        try:
            subject.catalog.resolve(name)
        except PlatformError as error:
            yield Fault(node, f"{node.id}: {error.message}", _("Use the name of a tool that exists."), place)


@rule("V2")
def disabled_tool(subject: Subject) -> Iterator[Fault]:
    """A disabled tool."""
    for node, name, place in named_tools(subject):
        if (tool := subject.catalog.get(name)) and not tool.enabled:
            message = _("%(id)s uses %(tool)s, which is switched off.") % {"id": node.id, "tool": name}
            yield Fault(node, message, _("Use another tool, or have an administrator enable it."), place)


@rule("V10")
def sub_workflow_that_cannot_run(subject: Subject) -> Iterator[Fault]:
    """A sub-workflow with no runnable version, or with a required input unmapped."""
    for node, config in subject.nodes(SubWorkflowNode):
        names = {"id": node.id, "workflow": config.calls()}
        if (child := subject.workflows.get(config.calls())) is None:
            message = _("%(id)s calls %(workflow)s, which has no version that can run.") % names
            yield Fault(
                node, message, _("Publish it first, or mend its code."), (*node.place, "config", "workflowId")
            )
            continue
        for key, variable in child.variables.items():
            if variable.required and variable.default is None and key not in config.input_map:
                message = _("%(id)s doesn't give %(workflow)s its required input %(key)s.") % {
                    **names,
                    "key": key,
                }
                fix = _("Add %(key)s to inputMap.") % {"key": key}
                yield Fault(node, message, fix, (*node.place, "config", "inputMap"))
