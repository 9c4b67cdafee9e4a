from workflows.dsl.fields import Output, Text
from workflows.dsl.templates import text
from workflows.nodes.base import Context, Done, Effect, StepNode, node_type


@node_type("plugin.shout")
class Shout(StepNode):
    """Writes a text in capitals."""

    effect = Effect.NONE

    text: Text
    """What to shout."""
    marks: int = 1
    """How many exclamation marks follow it."""
    output_var: Output = "shouted"

    def run(self, context: Context) -> Done:
        return Done({self.output_var: text(self.text, context.state).upper() + "!" * self.marks})
