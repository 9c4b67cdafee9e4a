"""What this app does on news from those below it."""

from typing import Any

from django.dispatch import receiver

from agent_platform.signals import demo_requested
from planner.assistant import demo, runs
from workflows.models import Execution
from workflows.signals import execution_ended


@receiver(execution_ended)
def reply_in_conversations(execution: Execution, **_signal: Any) -> None:
    runs.report_end(execution)


@receiver(demo_requested)
def offer_templates(**_signal: Any) -> None:
    demo.install()
