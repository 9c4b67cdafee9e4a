from tests.plugin.nodes import Shout
from workflows.rules.registry import Fault, rule


@rule("P1", "WARNING")
def too_loud(subject):
    """A shout with more than three exclamation marks."""
    for node, config in subject.nodes(Shout):
        if config.marks > 3:
            yield Fault(node, f"{node.id} is too loud.", "Use three marks at most.")
