from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field

from agent_platform.errors import PlatformError
from workflows.dsl import templates
from workflows.dsl.fields import Code, Templated, Variable
from workflows.dsl.inputs import initial_state
from workflows.dsl.nodetypes import node_type
from workflows.interpreter.flows import BlockNode, Child, Done, Flow, Frame
from workflows.interpreter.scope import Scope


@node_type("sub_workflow")
class SubWorkflowNode(BlockNode):
    """Runs another workflow as part of this run. The child sees `inputMap` alone."""

    workflow_id: Code
    """The child's code."""
    version: int | None = Field(None, ge=1, le=2**31 - 1)
    """Without it, the version that is effective when the run starts."""
    input_map: Annotated[dict[Variable, Any], Templated()] = Field(default_factory=dict)
    """For each of the child's variables, a template over this workflow's state."""
    output_map: Annotated[dict[Variable, Any], AfterValidator(templates.check)] = Field(default_factory=dict)
    """For each variable of this workflow, a template over the child's final state."""

    def outputs(self, node_id: str) -> list[str]:
        return list(self.output_map)

    def calls(self) -> str:
        return f"{self.workflow_id}@{self.version}" if self.version else self.workflow_id

    def flow(self, frame: Frame) -> Flow:
        graph = frame.workflows[self.calls()]
        state = Scope.initial(graph, initial_state(graph, self.resolve("input_map", frame.state)))
        child = yield [Child("", graph.top, state, graph)]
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
