"""Lets the writes that queue for SQLite's lock share one commit, and so one flush of the disk.

A write that finds the lock free commits by itself. Otherwise it queues, and the next of them to get the lock
makes all the queued writes on its own thread, and commits them together. Nobody waits for company, and
nobody goes on before the commit. MySQL takes no such lock: its server groups flushes by itself.

So a write that is given here may run on another thread, and run again after a rollback. It must be brief,
and change nothing outside the database except through `on_commit`, which is called on its own thread.
"""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from copy import copy
from functools import partial, wraps
from typing import Any, Generic, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, IntegrityError, InterfaceError, connections, transaction
from django.utils import translation

from agent_platform.db.sqlite import write_lock

P = ParamSpec("P")
T = TypeVar("T")

# Bounds how long one turn at the lock can keep another tenant waiting.
MAX_WRITES = 32


def atomic(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function one transaction, as `transaction.atomic` does, whose commit may be shared."""

    def in_transaction(*args: P.args, **kwargs: P.kwargs) -> T:
        with transaction.atomic():
            return function(*args, **kwargs)

    @wraps(function)
    def shared(*args: P.args, **kwargs: P.kwargs) -> T:
        return run(partial(in_transaction, *args, **kwargs))

    return shared


def run(work: Callable[[], T]) -> T:
    """Return the result of `work`, which is one statement or one atomic block, once it is committed."""
    if not write_lock.is_held():
        return work()
    connection: Any = connections[DEFAULT_DB_ALIAS]
    # This also connects, which must come first: the pool's connections may all be waiting for the lock.
    if not connection.get_autocommit():
        return work()
    write = _Write(work)
    if write_lock.acquire(write):
        with connection.holding_write_lock():
            if not (others := write_lock.take_writes(MAX_WRITES - 1)):
                return work()
            try:
                _commit_together(connection, [write, *(other.write for other in others)])
            finally:
                for other in others:
                    other.wake()
    return write.finish()


class _Write(Generic[T]):
    """One thread's work, and what has come of it in a shared transaction."""

    def __init__(self, work: Callable[[], T]) -> None:
        self.is_committed = False
        self.commit_error: Exception | None = None
        self._work = work
        self._context, self._language = copy_context(), translation.get_language()
        self._error: Exception | None = None
        self._hooks: list[tuple[Any, Callable[[], object], bool]] = []

    def make(self, connection: Any) -> None:
        """Do the work, on the thread that commits, and keep its result or error for its own thread."""
        try:
            self._result = self._context.run(self._in_own_language)
        except Exception as error:
            self._error = error
        self._hooks, connection.run_on_commit = connection.run_on_commit, []

    def finish(self) -> T:
        """Return or raise as the work would have by itself. Do it alone if it has been rolled back."""
        if self.commit_error:
            raise copy(self.commit_error) from self.commit_error.__cause__
        if not self.is_committed:
            return self._work()
        if self._error:
            raise self._error
        for _savepoints, hook, robust in self._hooks:
            transaction.on_commit(hook, robust=robust)
        return self._result

    def _in_own_language(self) -> T:
        if self._language and self._language != translation.get_language():
            translation.activate(self._language)  # It is stored in the copied context, and ends with that.
        return self._work()


def _commit_together(connection: Any, writes: Sequence[_Write[Any]]) -> None:
    """Make the writes in one transaction, and note on each how that ended."""
    error: Exception | None = InterfaceError("The thread that was committing this write was interrupted.")
    is_committed = False
    try:
        with transaction.atomic():
            for write in writes:
                write.make(connection)
                if connection.needs_rollback or not connection.connection.in_transaction:
                    raise _Spoiled
        error, is_committed = None, True
    except (_Spoiled, IntegrityError):
        # Foreign keys are checked at the commit, which doesn't say whose row is missing. Each tries alone.
        error = None
    except Exception as failure:
        error = failure
    finally:
        for write in writes:
            write.is_committed, write.commit_error = is_committed, error


class _Spoiled(Exception):
    """Raised when one write's error has cost the whole transaction, and not only that write's part."""
