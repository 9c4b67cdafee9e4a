import builtins
from typing import Annotated

from pydantic import Field

from agent_platform.hints import Hint
from agent_platform.validation import StrictModel
from tools.diagnosis import Fault, diagnose
from tools.registry import Call, Risk, tool


class Target(StrictModel):
    target_type: Annotated[str, Hint("Kind")]
    """form, process or workflow."""
    target: Annotated[str, Hint("Code")] = Field(min_length=1, max_length=200)
    """Its code, or a process's key."""


class Faults(StrictModel):
    list: builtins.list[Fault]
    """Empty when no fault was found."""
    total: int


@tool(title="Find a fault", risk=Risk.READ_ONLY)
def diagnose_not_working(call: Call, args: Target) -> Faults:
    """Says why a form, process or workflow isn't doing its job, and how to mend it."""
    faults = diagnose(call.identity, args.target_type, args.target)
    return Faults(list=faults, total=len(faults))
