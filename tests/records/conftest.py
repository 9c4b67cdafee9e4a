from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from agent_platform.errors import PlatformError
from tools.changes import Rehearsal
from tools.gateway import checked_args, result_json
from tools.records.tables.naming import physical_name
from tools.registry import TOOLS


@pytest.fixture
def refused(use):
    """`refused("tool", **args)` is the error of a call that has to fail."""

    def call(tool, /, **args):
        with pytest.raises(PlatformError) as caught:
            use(tool, **args)
        return caught.value

    return call


@pytest.fixture
def sql(tenant):
    """Runs a statement as a database administrator would. `{biz_x}` is that table's name in SQL."""

    class Names(dict):
        def __missing__(self, name):
            return physical_name(tenant.pk, name)

    def run(statement):
        with connection.cursor() as cursor:
            cursor.execute(statement.format_map(Names()))
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else None

    return run


@pytest.fixture
def at_once():
    """Runs functions on threads that start together, and gives each one's result or error code."""

    def run(*functions):
        start = Barrier(len(functions))

        def one(function):
            try:
                connection.ensure_connection()
                start.wait()
                return function()
            except PlatformError as error:
                return error.code
            finally:
                connection.close()

        with ThreadPoolExecutor(len(functions)) as pool:
            return list(pool.map(one, functions))

    return run


class DryRun:
    def __init__(self, user):
        self.rehearsal = Rehearsal(user.identity())

    def rehearse(self, name, /, **args):
        tool = TOOLS[name]
        return result_json(tool, tool.rehearse(self.rehearsal, checked_args(tool, args)))

    def describe(self, name, /, **args):
        return TOOLS[name].describe(self.rehearsal, checked_args(TOOLS[name], args))

    def refusal(self, name, /, **args):
        with pytest.raises(PlatformError) as caught:
            self.rehearse(name, **args)
        return caught.value.code


@pytest.fixture
def dry(owner):
    return DryRun(owner)
