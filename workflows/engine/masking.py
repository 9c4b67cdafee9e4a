"""Masks credentials in a run's trace and errors."""

from functools import cached_property, reduce
from operator import or_
from typing import Any

from django.db.models import Q

from agent_platform.guards import credentials
from agent_platform.guards.redaction import redact
from workflows.models import Execution, Step

# Masking takes a pass over the text for each credential, and a loop may fetch one for every item.
MAX_INPUTS_SEARCHED = 50


class Masker:
    def __init__(self, execution: Execution) -> None:
        self.execution = execution

    def masked_error(self, code: str | None, message: str) -> str:
        # Only OUTBOUND_STATUS quotes the reply of a system that got a credential, so only it pays a query.
        return str(self.masked(message) if code == "OUTBOUND_STATUS" else credentials.masked(message))

    def masked(self, value: Any, step_input: Any = None) -> Any:
        """Mask the credentials in a part of the trace: those named as such, and any that a step sent."""
        return redact(credentials.masked(value), self._credentials_sent | credentials.found_in(step_input))

    @cached_property
    def _credentials_sent(self) -> set[str]:
        hinted = reduce(or_, (Q(input__icontains=hint) for hint in credentials.HINTS))
        calls = Step.of(self.execution).exclude(tool_id="").filter(hinted).order_by("seq")
        return credentials.found_in(list(calls.values_list("input", flat=True)[:MAX_INPUTS_SEARCHED]))
