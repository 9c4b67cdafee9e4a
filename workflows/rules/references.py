"""Rules about what a definition names outside itself."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from workflows.dsl.findings import Suggester
from workflows.dsl.paths import Path
from workflows.nodes.agent_loop import AgentLoopNode
from workflows.nodes.sub_workflow import SubWorkflowNode
from workflows.nodes.tool import ToolNode
from workflows.rules.registry import Fault, Site, Subject, rule


def _named_tools(subject: Subject) -> Iterator[tuple[Site, str, Path]]:
    for site in subject.sites:
        if isinstance(site.node.config, ToolNode):
            yield site, site.node.config.tool_id, ("config", "toolId")
        elif isinstance(site.node.config, AgentLoopNode):
            yield from ((site, name, ("config", "tools", i)) for i, name in enumerate(site.node.config.tools))
        if (undo := site.node.spec.compensation) and undo.compensate_ref:
            yield site, undo.compensate_ref, ("compensation", "compensate_ref")


@rule("V1")
def unknown_tool(subject: Subject) -> Iterator[Fault]:
    """An unknown tool."""
    suggest = Suggester()
    for site, name, keys in _named_tools(subject):
        if subject.catalog.get(name) is None:
            message = _("%(name)s uses %(tool)s, and there is no tool of that name.")
            message %= {"name": site.name, "tool": name}
            yield Fault.at(site, message, suggest(name, subject.catalog.names()), *keys)


@rule("V2")
def disabled_tool(subject: Subject) -> Iterator[Fault]:
    """A disabled tool."""
    for site, name, keys in _named_tools(subject):
        if (tool := subject.catalog.get(name)) and not tool.enabled:
            message = _("%(name)s uses %(tool)s, which is switched off.") % {"name": site.name, "tool": name}
            yield Fault.at(site, message, _("Use another tool, or have an administrator enable it."), *keys)


@rule("V10")
def sub_workflow_that_cannot_run(subject: Subject) -> Iterator[Fault]:
    """A sub-workflow with no runnable version, or with a required input unmapped."""
    for site, config in subject.everywhere(SubWorkflowNode):
        names = {"name": site.name, "workflow": config.calls()}
        if (child := subject.workflows.get(config.calls())) is None:
            message = _("%(name)s calls %(workflow)s, which has no version that can run.") % names
            yield Fault.at(site, message, _("Publish it first, or mend its code."), "config", "workflowId")
            continue
        # The whole map may be one template.
        for key, variable in child.variables.items() if isinstance(config.input_map, dict) else ():
            if variable.required and variable.default is None and key not in config.input_map:
                message = _("%(name)s doesn't give %(workflow)s its required input %(key)s.")
                fix = _("Add %(key)s to inputMap.") % {"key": key}
                yield Fault.at(site, message % {**names, "key": key}, fix, "config", "inputMap")
