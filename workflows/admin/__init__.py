"""The admin pages of definitions and executions. They call `operations`, and write no row themselves."""

from workflows.admin import definitions, executions, steps, waits

__all__ = ["definitions", "executions", "steps", "waits"]
