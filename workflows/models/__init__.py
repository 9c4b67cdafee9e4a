from workflows.models.definitions import Bundle, Definition, Pin, WebhookSecret
from workflows.models.executions import Execution, Step
from workflows.models.waits import Assignee, Event, Reassignment, Wait

__all__ = [
    "Assignee",
    "Bundle",
    "Definition",
    "Event",
    "Execution",
    "Pin",
    "Reassignment",
    "Step",
    "Wait",
    "WebhookSecret",
]
