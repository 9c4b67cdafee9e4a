"""Names, in every log line, the execution that its thread is working on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_execution: ContextVar[int | None] = ContextVar("execution", default=None)


@contextmanager
def about(execution_id: int) -> Iterator[None]:
    """Name this execution in the log lines of the block, and of the threads that it starts."""
    token = _execution.set(execution_id)
    try:
        yield
    finally:
        _execution.reset(token)


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}{about}: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        execution_id = _execution.get()
        record.about = "" if execution_id is None else f" execution={execution_id}"
        return super().format(record)
