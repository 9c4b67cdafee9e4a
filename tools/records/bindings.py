"""The bindings of tables and forms: what decides where a row's values go, and what a publication opens.

Labels, options and limits are left out. An edit to those can refuse a write, but cannot redirect it.
"""

from collections.abc import Collection, Iterator
from typing import Any

from agent_platform import surrogates
from tools.bindings import Binding, CertainCalls
from tools.records.forms import lookup as forms
from tools.records.forms import specs
from tools.records.models import Form, Table
from tools.records.rows.fields import RowForm as PublishedForm
from tools.records.tables import lookup as tables
from tools.records.tables.specs import Alteration, Column, TableSpec

# Tables


def of_table(spec: TableSpec) -> Iterator[Binding]:
    yield Binding(f"table:{spec.table_name}", spec.table_name)
    for column in spec.columns:
        yield _type(spec, column)
        if column.default_value is not None:
            yield _default(spec, column)


def settled_by_new_tables(calls: CertainCalls) -> Iterator[str]:
    """Yield the names of the bindings of the tables that a run creates."""
    for args in calls.get("datamodel_create", ()):
        match args:
            case {"model": {"tableName": str(table)}}:
                yield from (f"{part}:{table.strip().lower()}" for part in ("table", "forms"))


def of_columns(spec: TableSpec, names: Collection[str]) -> Iterator[Binding]:
    """Yield the whole definitions of these columns, which is what a change of the table starts from."""
    for name in names:
        binding, column = f"column:{spec.table_name}.{name}", spec.by_name.get(name)
        yield Binding.of(binding, column.model_dump()) if column else Binding(binding)


def of_alteration(tenant_id: int, args: Any) -> list[Binding]:
    """Return the bindings of the columns that an alteration names. Its arguments may be Unknown."""
    if (table := _stored_table(tenant_id, args.get("tableName"))) is None:
        return []
    lists = (each for key in ("addColumns", "modifyColumns") if isinstance(each := args.get(key), list))
    named = (column.get("columnName") for each in lists for column in each if isinstance(column, dict))
    return list(of_columns(table.spec, [name.strip().lower() for name in named if isinstance(name, str)]))


def after_alteration(spec: TableSpec, alteration: Alteration, *, skipped: bool) -> Iterator[Binding]:
    """Yield only what the alteration itself sets, so that it doesn't vouch for someone else's edit."""
    yield from of_columns(spec, alteration.names)
    patched = {patch.column_name: patch.model_fields_set for patch in alteration.modify_columns}
    for name in alteration.names:
        settings = patched.get(name, {"column_type", "default_value"})
        if retyped := settings & {"column_type", "scale"}:
            yield _type(spec, spec.by_name[name])
        # A new type converts the default, which was verified first unless there was nothing to change.
        if "default_value" in settings or (retyped and not skipped):
            yield _default(spec, spec.by_name[name])


def _type(spec: TableSpec, column: Column) -> Binding:
    return Binding(f"table:{spec.table_name}/{column.column_name}", f"{column.column_type} {column.scale}")


def _default(spec: TableSpec, column: Column) -> Binding:
    name = f"table:{spec.table_name}/{column.column_name} (default)"
    return Binding(name) if column.default_value is None else Binding.of(name, column.default_value)


def _stored_table(tenant_id: int, name: Any) -> Table | None:
    return (
        tables.stored(tenant_id, surrogates.escape(name.strip().lower())) if isinstance(name, str) else None
    )


# Rows


def of_published(tenant_id: int, code: Any) -> list[Binding]:
    """Return all that a write to this form's rows may depend on."""
    if not (key := forms.key_of(code)):
        return []
    form = forms.stored(tenant_id, key=key)
    return [*published(form), *of_table(form.table.spec)] if form else [Binding(f"form:{key}")]


def of_row_write(form: PublishedForm, fields: Collection[str], *, may_add: bool) -> Iterator[Binding]:
    """Yield what one write depends on: the table, its fields' columns, and the defaults of a new row."""
    key, spec = form.code.lower(), form.table.spec
    yield Binding(f"form:{key}", spec.table_name)
    for field in form.fields:
        if field.field in fields:
            yield Binding(f"form:{key}/{field.field}", field.column)
            yield _type(spec, spec.by_name[field.column])
    if may_add:
        yield from (_default(spec, column) for column in spec.columns)


# Forms


def of_form(tenant_id: int, args: Any) -> list[Binding]:
    """Return all that a change to the form with this `id` or `code`, or a write after it, may depend on."""
    key, pk = forms.key_of(args.get("code")), args.get("id")
    if key:
        form = forms.stored(tenant_id, key=key)
    else:
        form = forms.stored(tenant_id, pk=pk) if type(pk) is int and abs(pk) < 2**63 else None
    if form:
        return [draft(form), *published(form), *of_table(form.table.spec), *opened_by(form.table)]
    found = [Binding(f"draft:{key}"), Binding(f"form:{key}")] if key else []
    if table := _stored_table(tenant_id, args.get("mainTable")):
        found += [*of_table(table.spec), *opened_by(table)]
    return found


def settled_by_new_forms(calls: CertainCalls) -> Iterator[str]:
    """Yield the names of the bindings of the forms that a run creates, and then perhaps publishes."""
    publishes = {forms.key_of(args.get("code")) for args in calls.get("form_publish_bundle", ())}
    for args in calls.get("form_save_draft", ()):
        if key := forms.key_of(args.get("code")):
            yield f"draft:{key}"
            # A publication without a code has the id that the creation gave.
            if publishes & {key, None}:
                yield f"form:{key}"


def of_followed(tenant_id: int, code: Any) -> list[Binding]:
    """Return what decides which values someone sees who is shown this form's new rows."""
    if not (key := forms.key_of(code)):
        return []
    if (form := forms.stored(tenant_id, key=key)) is None:
        return [Binding(f"draft:{key}"), Binding(f"form:{key}")]
    return list(published(form)) if form.published else [draft(form), *published(form)]


def draft(form: Form) -> Binding:
    return Binding.of(f"draft:{form.key}", [form.table.name, form.name, form.draft])


def published(form: Form) -> Iterator[Binding]:
    yield Binding(f"form:{form.key}", form.table.name) if form.published else Binding(f"form:{form.key}")
    for field in specs.parse(form.published):
        yield Binding(f"form:{form.key}/{field.field}", field.column)


def opened_by(table: Table) -> Iterator[Binding]:
    """Yield the published forms over this table, whose rows one more such form would open."""
    yield Binding(f"forms:{table.name}", table.name)
    keys = Form.rows.of(table.tenant_id).filter(table=table).exclude(published="").values_list("key")
    yield from (_over(table, key) for (key,) in keys)


def of_publication(form: Form) -> Iterator[Binding]:
    """Yield what publishing this form depends on. Its earlier publication is replaced, whatever that was."""
    yield draft(form)
    yield from (each for each in opened_by(form.table) if each != _over(form.table, form.key))


def after_publication(before: Form, after: Form) -> Iterator[Binding]:
    yield from (Binding(each.name) for each in published(before))
    yield from published(after)
    yield _over(after.table, after.key)


def _over(table: Table, key: str) -> Binding:
    return Binding(f"forms:{table.name}/{key}", key)
