"""The whole database at one moment: what has changed since, and the way back."""

from django.apps import apps
from django.db import connection, transaction

from agent_platform.tenancy.models import Tenant
from tools.records.tables.naming import namespace

quote = connection.ops.quote_name


class Snapshot:
    def __init__(self, tenant):
        self._namespace = namespace(tenant.pk)
        self._models = {model._meta.db_table: model for model in apps.get_models(include_auto_created=True)}
        self._ids = {Tenant: {tenant.pk}} | {
            model: {*model.rows.of(tenant.pk).values_list("pk", flat=True)}
            for model in apps.get_models()
            if hasattr(model, "rows")
        }
        self._tables = self._read()

    def restore(self):
        """Gives the tables in which a row came, went or changed that is the tenant's, or points at one."""
        differences = self._differences()
        if differences:
            self._undo(differences)
        return {
            table
            for table, (columns, rows) in differences.items()
            if any(self._is_ours(table, dict(zip(columns, row, strict=False))) for row in rows)
        }

    def _undo(self, differences):
        with connection.cursor() as cursor:
            for table in differences.keys() - self._tables.keys():
                cursor.execute(f"DROP TABLE {quote(table)}")
            with connection.constraint_checks_disabled(), transaction.atomic():
                for table in differences.keys() & self._tables.keys():
                    columns, rows = self._tables[table]
                    names, blanks = ", ".join(map(quote, columns)), ", ".join(["%s"] * len(columns))
                    cursor.execute(f"DELETE FROM {quote(table)}")
                    cursor.executemany(f"INSERT INTO {quote(table)} ({names}) VALUES ({blanks})", [*rows])

    def _is_ours(self, table, row):
        if table not in self._models:
            return table.startswith(self._namespace)
        model = self._models[table]
        keys = [(model, "id"), *((key.related_model, key.column) for key in model._meta.fields)]
        return any(row.get(column) in self._ids[target] for target, column in keys if target in self._ids)

    def _differences(self):
        found = {}
        for table, (columns, rows) in self._read().items():
            if table not in self._tables:
                found[table] = columns, rows | {()}
            elif columns != self._tables[table][0]:
                # Rows can be put back, but a column that was added stays.
                self._tables[table] = columns, rows
                found[table] = columns, {()}
            elif different := rows ^ self._tables[table][1]:
                found[table] = columns, different
        return found

    def _read(self):
        tables = {}
        with connection.cursor() as cursor:
            for table in connection.introspection.table_names(cursor):
                cursor.execute(f"SELECT * FROM {quote(table)}")
                tables[table] = [column[0] for column in cursor.description], {*cursor.fetchall()}
        return tables
