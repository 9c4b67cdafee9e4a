"""Compiles once the queries that every run makes: the ORM takes far longer to build one than to run it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, wraps
from operator import itemgetter
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Expression, Field, QuerySet, query
from django.db.models.sql import UpdateQuery

P = ParamSpec("P")
T = TypeVar("T")
Update = tuple[QuerySet[Any], dict[str, Any]]

_PLAIN = (int, str)


@dataclass(frozen=True)
class _Slot:
    index: int


class _Argument(Expression):
    def __init__(self, index: int) -> None:
        super().__init__(Field())
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [_Slot(self.index)]


@dataclass(frozen=True)
class _Statement:
    sql: str
    slots: Sequence[Any]

    def bind(self, connection: Any, args: Sequence[Any]) -> list[Any]:
        adapt = connection.ops.adapt_unknown_value
        given = [each if type(each) in _PLAIN else adapt(each) for each in args]
        return [given[each.index] if type(each) is _Slot else each for each in self.slots]


def execute(connection: Any, sql: str, values: Sequence[Any]) -> Any:
    """Run one statement, and return its cursor. An error does not spoil the surrounding transaction.

    Django's wrappers around a cursor cost more than a small statement, so they are left out unless there is
    a connection to open, a query to log or watch, or a spoilt transaction to report.
    """
    is_plain = connection.connection is not None and not (
        connection.execute_wrappers or connection.queries_logged or connection.needs_rollback
    )
    with connection.wrap_database_errors:
        cursor = connection.create_cursor() if is_plain else connection.cursor()
        cursor.execute(sql, values)
    return cursor


def prepared(build: Callable[P, QuerySet[Any, T]], *, suffix: str = "") -> Callable[P, list[T]]:
    """Turn a function that returns a queryset into one that returns its rows.

    The function is called once, with stand-ins, so it may only hand its arguments to filters. They are
    given by position, and reach the database unchecked: ids that we stored, text and times.
    `suffix` is SQL for which the ORM has no word, such as a shared lock.
    """

    @cache
    def compiled(arguments: int) -> tuple[_Statement, Callable[[Any], T]]:
        rows = build(*map(_Argument, range(arguments)))  # type: ignore[arg-type, call-arg]
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        return _statement(compiler, build, arguments, suffix), _reader(rows, compiler)

    @wraps(build)
    def run(*args: P.args, **_none: P.kwargs) -> list[T]:
        statement, read = compiled(len(args))
        connection = connections[DEFAULT_DB_ALIAS]
        cursor = execute(connection, statement.sql, statement.bind(connection, args))
        with connection.wrap_database_errors:
            rows = cursor.fetchall()
        return list(map(read, rows))

    return run


def prepared_update(build: Callable[P, Update]) -> Callable[P, int]:
    """Turn a function that returns rows and their changes into one that updates and counts them.

    The function is restricted as for `prepared`.
    """

    @cache
    def compiled(arguments: int) -> _Statement:
        rows, changes = build(*map(_Argument, range(arguments)))  # type: ignore[arg-type, call-arg]
        update: Any = rows.query.chain(UpdateQuery)
        update.add_update_values(changes)
        return _statement(update.get_compiler(DEFAULT_DB_ALIAS), build, arguments)

    @wraps(build)
    def run(*args: P.args, **_none: P.kwargs) -> int:
        connection, statement = connections[DEFAULT_DB_ALIAS], compiled(len(args))
        with transaction.mark_for_rollback_on_error():
            return execute(connection, statement.sql, statement.bind(connection, args)).rowcount

    return run


def update_fields(row: Any, names: tuple[str, ...]) -> None:
    """Do `save(update_fields=names)` for a tenant's row that is locked, without signals or `auto_now`."""
    connection, field = connections[DEFAULT_DB_ALIAS], row._meta.get_field
    values = (_stored(field(name), getattr(row, name), connection) for name in names)
    _setter(row._meta.model, names)(row.tenant_id, row.pk, *values)


def insert(row: Any) -> None:
    """Do `save(force_insert=True)` for a model with an automatic id, without signals."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _insertion(row._meta.model)
    values = [_stored(field, field.pre_save(row, True), connection) for field in fields]
    with transaction.mark_for_rollback_on_error():
        row.pk = execute(connection, sql, values).lastrowid
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _stored(field: Any, value: Any, connection: Any) -> Any:
    return None if value is None else field.get_db_prep_save(value, connection)


@lru_cache(maxsize=1024)  # Business tables have models too, and those come and go.
def _insertion(model: Any) -> tuple[str, list[Any]]:
    quoted = connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns, slots = ", ".join(quoted(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quoted(model._meta.db_table)} ({columns}) VALUES ({slots})", fields


@cache
def _setter(model: Any, names: tuple[str, ...]) -> Callable[..., int]:
    def change(tenant_id: int, pk: int, *values: Any) -> Update:
        return model.rows.of(tenant_id).filter(pk=pk), dict(zip(names, values, strict=True))

    return prepared_update(change)


def first(rows: list[T]) -> T | None:
    return rows[0] if rows else None


def _statement(compiler: Any, build: Callable[..., Any], arguments: int, suffix: str = "") -> _Statement:
    sql, slots = compiler.as_sql()
    if len({each for each in slots if isinstance(each, _Slot)}) < arguments:
        raise TypeError(f"{build.__name__} must hand each argument to its query unchanged.")
    return _Statement(sql + suffix, slots)


def _reader(rows: Any, compiler: Any) -> Callable[[Any], Any]:
    """Return a function that converts a raw row as the ORM would.

    Threads may share it, as converters only read a connection's settings.
    """
    converters = compiler.get_converters([column for column, *_rest in compiler.select])
    convert: Callable[[Any], Any]
    if rows._iterable_class is query.ValuesListIterable:
        convert = tuple
    elif rows._iterable_class is query.FlatValuesListIterable:
        convert = itemgetter(0)
    elif rows._iterable_class is query.ModelIterable and not rows.query.annotation_select:
        convert = _model_reader(rows.model, compiler)
    else:
        raise TypeError("Only values_list, and models without annotations, can be prepared.")
    return (
        (lambda row: convert(next(compiler.apply_converters([row], converters)))) if converters else convert
    )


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
