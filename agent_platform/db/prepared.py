"""Queries that every run makes, compiled once: the ORM takes far longer to build one than to run it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from operator import itemgetter
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet, query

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
    def compiled(arguments: int) -> tuple[str, tuple[Any, ...], Callable[[Any], T]]:
        rows = build(*map(_Argument, range(arguments)))  # type: ignore[arg-type, call-arg]
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, slots = compiler.as_sql()
        if len({each for each in slots if isinstance(each, _Slot)}) < arguments:
            raise TypeError(f"{build.__name__} must hand each argument to a filter unchanged.")
        return sql, tuple(slots), _reader(rows, compiler)

    @wraps(build)
    def run(*args: P.args, **_none: P.kwargs) -> list[T]:
        sql, slots, read = compiled(len(args))
        connection = connections[DEFAULT_DB_ALIAS]
        adapt = connection.ops.adapt_unknown_value
        with connection.cursor() as cursor:
            cursor.execute(sql, [adapt(args[each.index]) if type(each) is _Slot else each for each in slots])
            return [read(row) for row in cursor.fetchall()]

    return run


def first(rows: list[T]) -> T | None:
    return rows[0] if rows else None


def _reader(rows: Any, compiler: Any) -> Callable[[Any], Any]:
    """Makes of a row what the ORM would. Threads share it: converters only read a connection's settings."""
    converters = compiler.get_converters([column for column, *_rest in compiler.select])
    shape: Callable[[Any], Any]
    if rows._iterable_class is query.ValuesListIterable:
        shape = tuple
    elif rows._iterable_class is query.FlatValuesListIterable:
        shape = itemgetter(0)
    elif rows._iterable_class is query.ModelIterable and not rows.query.annotation_select:
        shape = _model_reader(rows.model, compiler)
    else:
        raise TypeError("Only values_list, and models without annotations, can be prepared.")
    return (lambda row: shape(next(compiler.apply_converters([row], converters)))) if converters else shape


def _model_reader(model: Any, compiler: Any) -> Callable[[Any], Any]:
    own = compiler.klass_info["select_fields"]
    names = [compiler.select[index][0].target.attname for index in own]
    populators_of = query.get_related_populators  # type: ignore[attr-defined]
    joined = populators_of(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)

    def read(row: Any) -> Any:
        instance = model.from_db(DEFAULT_DB_ALIAS, names, row[own[0] : own[-1] + 1])
        for populator in joined:
            populator.populate(row, instance)
        return instance

    return read
