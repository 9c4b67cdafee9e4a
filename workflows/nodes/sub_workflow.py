from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field

from agent_platform.errors import PlatformError
from agent_platform.hints import Hint
from workflows.dsl import templates
from workflows.dsl.fields import Code, Templated, Variable, Writes
from workflows.dsl.inputs import initial_state
from workflows.dsl.nodetypes import Look, node_type
from workflows.dsl.outlining import AsSubWorkflow
from workflows.interpreter.flows import BlockNode, Child, Done, Flow, Frame
from workflows.interpreter.scope import Scope


@node_type("sub_workflow")
class SubWorkflowNode(BlockNode):
    """Runs another workflow as part of this run. The child sees `inputMap` alone."""

    look = Look(
        "Run a workflow",
        "Runs another workflow as a part of this one.",
        icon="schema",
        group="action",
        order=3,
    )

    workflow_id: Annotated[
        Code, Hint("Workflow", "It must be published.", names="workflows", action="inspect", checked_by="V10")
    ]
    """The child's code."""
    version: Annotated[int | None, Hint(advanced=True)] = Field(None, ge=1, le=2**31 - 1)
    """Without it, the version that is effective when the run starts."""
    input_map: Annotated[
        dict[Variable, Any],
        Templated(),
        Hint("Input", "A value for each of its variables. It sees nothing else.", fields_from="workflowId"),
    ] = Field(default_factory=dict)
    """For each of the child's variables, a template over this workflow's state."""
    output_map: Annotated[
        dict[Variable, Any],
        AfterValidator(templates.check),
        Writes(),
        Hint(
            "Results",
            "The variables to set here, each from that workflow's variables.",
            widget="template",
            scope="child",
        ),
    ] = Field(default_factory=dict)
    """For each variable of this workflow, a template over the child's final state."""

    @property
    def reference(self) -> str:
        return f"{self.workflow_id}@{self.version}" if self.version else self.workflow_id

    def outlined_as(self, node_id: str) -> AsSubWorkflow:
        return AsSubWorkflow(self.reference, self.input_map, self.output_map)

    def flow(self, frame: Frame) -> Flow:
        graph = frame.workflows[self.reference]
        state = Scope.initial(graph, initial_state(graph, self.resolve("input_map", frame.state)))
        child = yield [Child("", graph.top, state, graph)]
        templates.check_growth(self.output_map, state)
        done = Done(stop=child.stopped)
        for name, template in self.output_map.items():
            try:
                done.writes[name] = templates.resolve(template, state)
            except PlatformError as error:
                message = _("outputMap.%(name)s: %(cause)s") % {"name": name, "cause": error.message}
                # A child that a rejection stopped may not have got as far as its results.
                if not child.stopped:
                    raise PlatformError(error.code, message) from None
                done.warnings += (message,)
        return done
