"""Queries that every run makes, compiled once: the ORM takes far longer to build one than to run it."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class _Slot:
    index: int


class _Argument(Expression):
    def __init__(self, index: int) -> None:
        super().__init__(Field())
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [_Slot(self.index)]


def prepared(build: Callable[P, QuerySet[Any, T]]) -> Callable[P, list[T]]:
    """Turns a function that gives a queryset into one that gives its rows.

    The function is called once, with stand-ins, so it may only hand its arguments to filters. They are
    given by position, and reach the database unchecked: ids that we stored, text and times.
    """

    @cache
    def compiled(arguments: int) -> tuple[Any, Any, str, tuple[Any, ...]]:
        rows = build(*map(_Argument, range(arguments)))  # type: ignore[arg-type, call-arg]
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        return rows, compiler, *compiler.as_sql()

    @wraps(build)
    def run(*args: P.args, **_none: P.kwargs) -> list[T]:
        rows, compiler, sql, slots = compiled(len(args))
        connection = connections[DEFAULT_DB_ALIAS]
        adapt = connection.ops.adapt_unknown_value
        values = [adapt(args[each.index]) if isinstance(each, _Slot) else each for each in slots]
        # Threads share the originals. The ORM then runs the copies, and builds the rows, as it always does.
        compiler, query = copy(compiler), copy(rows.query)
        compiler.connection, compiler.as_sql = connection, lambda: (sql, values)
        query.get_compiler = lambda *_args, **_kwargs: compiler
        fresh: Any = QuerySet(rows.model, query)
        fresh._fields = rows._fields
        return list(rows._iterable_class(fresh))

    return run


def first(rows: list[T]) -> T | None:
    return rows[0] if rows else None
