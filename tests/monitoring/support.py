from uuid import uuid4

from agent_platform import clock
from agent_platform.monitoring.models import Process
from agent_platform.monitoring.pulse import Duty


def other_process(*duties, **figures):
    """Store the row that another process writes when it has just done these duties, or else all."""
    times = dict.fromkeys(["seen_at", *(duties or Duty)], clock.now())
    return Process.objects.create(key=uuid4(), **times, **figures)
