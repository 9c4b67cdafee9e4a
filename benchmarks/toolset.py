"""The trivial tools that the workloads call."""

from agent_platform.validation import StrictModel
from tools.registry import Call, Risk, tool


class Number(StrictModel):
    value: int


@tool(risk=Risk.READ_ONLY)
def increment(call: Call, args: Number) -> int:
    """Adds one."""
    return args.value + 1


class Lines(StrictModel):
    lines: list[str]


@tool(risk=Risk.READ_ONLY)
def count_characters(call: Call, args: Lines) -> int:
    """Counts the characters in all the lines."""
    return sum(map(len, args.lines))
