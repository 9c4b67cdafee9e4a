"""Stored executions: starting, answering and cancelling them, and reading them back for people."""
