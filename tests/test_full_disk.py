"""The errors that mean a full disk. tests/system has a server that meets one."""

import errno

import pytest
from django.db import IntegrityError, InternalError, OperationalError, connection

from agent_platform.db import outages
from agent_platform.db.errors import is_disk_full, is_transient


@pytest.mark.parametrize(
    ("error", "full"),
    [
        (OperationalError(1114, "The table 'agent_node_execution' is full"), True),
        (OperationalError(1030, 'Got error 28 "No space left on device" from storage engine InnoDB'), True),
        (InternalError(3, "Error writing file '/tmp/ML' (Errcode: 28 \"No space left on device\")"), True),
        (OperationalError(1030, 'Got error 168 "Unknown error" from storage engine InnoDB'), False),
        (IntegrityError(1062, "Duplicate entry 'error 28'"), False),
        (ValueError("disk I/O error"), False),
    ],
)
def test_mysqls_words_for_a_full_disk_are_transient(error, full):
    assert (is_disk_full(error), is_transient(error)) == (full, full)


def test_a_file_that_has_no_room_is_no_error_of_the_databases():
    error = OSError(errno.ENOSPC, "No space left on device")

    assert (is_disk_full(error), is_transient(error)) == (True, False)


@pytest.mark.sqlite_only
def test_a_full_database_is_logged_once_whoever_catches_the_error(transactional_db, caplog):
    assert not outages.disk_was_full()
    try:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA max_page_count = 1")
            for _try in range(2):
                with pytest.raises(OperationalError, match="full"):
                    cursor.execute("CREATE TABLE large AS SELECT zeroblob(100000000)")
    finally:
        connection.close()

    assert (outages.disk_was_full(), caplog.text.count("The disk is full")) == (True, 1)


@pytest.mark.parametrize("table", ["django_session", "tenancy_user"])
def test_a_page_names_the_full_disk(client, owner, table):
    def refuse(execute, sql, *more):
        if sql.startswith("UPDATE") and table in sql:
            raise OperationalError("database or disk is full")
        return execute(sql, *more)

    owner.set_password("long enough")
    owner.save()
    with connection.execute_wrapper(refuse):
        page = client.post("/login/", {"username": "owner", "password": "long enough"})

    assert (page.status_code, "disk is full" in page.text) == (503, True)
