"""Pages over `workflows.definitions.operations` and `workflows.executions.operations`. Nothing here writes a row itself."""

from workflows.admin import definitions, executions, steps, waits

__all__ = ["definitions", "executions", "steps", "waits"]
