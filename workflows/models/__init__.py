from workflows.models.definitions import Bundle, Definition, Pin, WebhookSecret
from workflows.models.executions import Execution, Step
from workflows.models.tickets import KeyLock, Ticket
from workflows.models.waits import Assignee, Event, Reassignment, Wait

__all__ = [
    "Assignee",
    "Bundle",
    "Definition",
    "Event",
    "Execution",
    "KeyLock",
    "Pin",
    "Reassignment",
    "Step",
    "Ticket",
    "Wait",
    "WebhookSecret",
]
