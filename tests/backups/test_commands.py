"""`backup` and `restore`, as processes, on a stopped installation that an earlier release has filled."""

import io
import json
import os
import random
import shutil
import signal
import sqlite3
import stat
import threading
import time
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from agent_platform.db import integrity
from agent_platform.management.commands.restore import Command
from tests.support.installation import empty_installation
from tests.support.records import column
from tests.support.runs import meanwhile
from tests.upgrade import stored
from tools.records.models import Table

pytestmark = pytest.mark.backend

IS_SQLITE = connection.vendor == "sqlite"
RELEASE = Path(stored.__file__).parent / "version_1" / f"{connection.vendor}.sql"
ODD_ROWS = [
    (
        1,
        'it\'s \\ a "line";\nDROP TABLE odd;\n\r\0 %s 打印纸 🍮',
        random.Random(1).randbytes(700_000),
        0.1 + 0.2,
    ),
    (2, "", b"", -1e-300),
    (3, None, None, None),
    (2**62 + 1, "NULL", bytes(range(256)) + b"\xe4'\xf0\\", 0.0),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("backups")


@pytest.fixture(scope="module")
def site(folder):
    """The installation, with `old.zip` made of it. Its key is a generated one."""
    with empty_installation(folder, SECRET_KEY="") as site:
        site.load(RELEASE.read_text(encoding="utf-8"))
        (folder / "data").mkdir(exist_ok=True)
        (folder / "data" / "secret_key").write_text(stored.SETTINGS["SECRET_KEY"])
        counter = "AUTOINCREMENT" if IS_SQLITE else "AUTO_INCREMENT"
        key = "INTEGER" if IS_SQLITE else "BIGINT"
        site.sql(
            f"CREATE TABLE odd (id {key} PRIMARY KEY {counter}, words TEXT, data LONGBLOB, amount DOUBLE)"
        )
        for row in [*ODD_ROWS, (2**62 + 5, "deleted", None, None)]:
            site.sql("INSERT INTO odd VALUES (%s, %s, %s, %s)", *row)
        site.sql("DELETE FROM odd WHERE words = 'deleted'")
        assert "Warning" not in site.command("backup old.zip")
        yield site


def tables(site):
    return {name for [name] in site.sql("SELECT name FROM sqlite_master" if IS_SQLITE else "SHOW TABLES")}


def rewritten(source, change):
    """Return a backup whose checksums are right, with its description changed."""
    result = io.BytesIO()
    with ZipFile(source) as old, ZipFile(result, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "backup.json":
                change(description := json.loads(content))
                content = json.dumps(description)
            new.writestr(name, content)
    return result.getvalue()


def test_a_restore_that_was_killed_never_serves_and_then_brings_back_everything_on_a_new_machine(
    site, folder
):
    site.sql("CREATE TABLE later (id INT)")
    site.sql("DELETE FROM odd")
    (folder / "data" / "secret_key").write_text("what a new machine generates")
    site.kill()  # Its launcher has read the key.
    (folder / "die.py").write_text(
        "import os\n"
        "from django.core.management import call_command\n"
        "from agent_platform.backups import keys, operations\n"
        "operations._prepare = lambda backup: []  # To save time.\n"
        "keys.adopt = lambda *args, kill=os.kill, pid=os.getpid(): kill(pid, 9)\n"
        "call_command('restore', 'old.zip', '--yes')"
    )
    assert site._spawn("shell --no-imports -c exec(open('die.py').read())").status() == -signal.SIGKILL
    for command in "serve --port 0", "migrate", "create_tenant other", "backup half.zip":
        assert "was interrupted" in site.refusal(command)

    output = site.command("restore old.zip --yes")
    site.kill()

    assert all(text in output for text in ("has been migrated", "unfinished runs: 5", "undone: 1"))
    assert "Warning" not in output
    assert (folder / "data" / "secret_key").read_text() == stored.SETTINGS["SECRET_KEY"]
    assert "later" not in tables(site)
    site.sql("INSERT INTO odd (words) VALUES ('next')")
    assert site.sql("SELECT * FROM odd ORDER BY id") == [*ODD_ROWS, (2**62 + 6, "next", None, None)]


def test_a_backup_is_private_and_replaces_only_a_backup(site, folder):
    shutil.copy(folder / "old.zip", folder / "nightly.zip")
    site.command("backup nightly.zip")
    assert stat.S_IMODE((folder / "nightly.zip").stat().st_mode) == 0o600

    assert "not a backup" in site.refusal("backup data/secret_key")
    assert "no folder" in site.refusal("backup nowhere/backup.zip")
    if IS_SQLITE:
        assert "kept for the database" in site.refusal("backup data/db.sqlite3-wal")
    assert list(folder.glob(".unfinished*")) == []


def test_a_file_that_cannot_be_restored_changes_nothing(site, folder):
    site.sql("CREATE TABLE untouched (id INT)")
    good = (source := folder / "old.zip").read_bytes()
    middle = len(good) // 2
    with ZipFile(foreign := io.BytesIO(), "w") as other:
        other.writestr("database.sql" if IS_SQLITE else "db.sqlite3", "")
        snapshot = {"taken_at": "2026-01-01T00:00:00Z", "migrations": []}
        description = {"format": 1, "vendor": "mysql" if IS_SQLITE else "sqlite", "snapshot": snapshot}
        other.writestr("backup.json", json.dumps(description))
    cases = [
        (good[:-30], "cut short or damaged"),
        (good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :], "cut short or damaged"),
        (b"", "not a backup"),
        (foreign.getvalue(), "Check DATABASE_URL"),
        (rewritten(source, lambda it: it["snapshot"]["migrations"].append(["workflows", "9999"])), "newer"),
    ]
    if not IS_SQLITE:
        cases += [
            (
                rewritten(source, lambda it: it["snapshot"].update(longest_statement=2**31)),
                "max_allowed_packet",
            ),
            (rewritten(source, lambda it: it["snapshot"].update(collations=["unheard_of"])), "unheard_of"),
        ]
    for content, complaint in cases:
        (folder / "bad.zip").write_bytes(content)
        assert complaint in site.refusal("restore bad.zip --yes")
    assert "another SECRET_KEY" in site.refusal("restore old.zip --yes", SECRET_KEY="a key of the operator's")

    assert "untouched" in tables(site)


def test_a_key_from_the_environment_stays_out_of_the_backup(site, folder):
    output = site.command("backup keyless.zip", SECRET_KEY="a key of the operator's")

    assert "neither SECRET_KEY nor SECRET_KEY_FALLBACKS opens" in output
    with ZipFile(folder / "keyless.zip") as backup:
        assert "secret_key" not in backup.namelist()


@pytest.mark.parametrize(
    ("typed", "is_terminal", "refusal"),
    [("y\n", False, "Pass --yes"), ("\n", True, "Nothing was changed"), ("y\n", True, None)],
)
def test_only_a_yes_at_a_terminal_confirms(monkeypatch, typed, is_terminal, refusal):
    monkeypatch.setattr("sys.stdin", keyboard := io.StringIO(typed))
    keyboard.isatty = lambda: is_terminal
    command = Command(stdout=(screen := io.StringIO()))
    if refusal:
        with pytest.raises(CommandError, match=refusal):
            command._confirm(["The plan."], yes=False)
    else:
        command._confirm(["The plan."], yes=False)
    assert ("The plan." in screen.getvalue(), "Go ahead?" in screen.getvalue()) == (True, is_terminal)


@pytest.mark.sqlite_only
def test_serve_refuses_a_backup_that_was_copied_over_a_crash_and_restore_mends_that(
    site, folder, monkeypatch
):
    live, copy = folder / "data" / "db.sqlite3", folder / "copy.sqlite3"
    with closing(sqlite3.connect(live, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        with closing(sqlite3.connect(copy)) as target:
            database.backup(target)
        for statement in "CREATE TABLE big AS SELECT * FROM odd", "PRAGMA wal_checkpoint(TRUNCATE)":
            database.execute(statement)
        database.execute("INSERT INTO big SELECT * FROM odd")
        assert "in use" in site.refusal("restore copy.sqlite3 --yes")
        log = Path(f"{live}-wal").read_bytes()
    Path(f"{live}-wal").write_bytes(log)

    os.utime(f"{live}-wal", (0, 0))
    shutil.copyfile(copy, live)

    assert "is damaged" in site.refusal("serve --port 0")
    monkeypatch.setattr(integrity, "ALWAYS_CHECKED_BYTES", 0)
    assert integrity.fault_at_start(live)

    site.command("restore copy.sqlite3 --yes")
    assert (site.sql("PRAGMA integrity_check"), "big" in tables(site)) == ([("ok",)], False)


def test_a_table_that_is_being_altered_is_backed_up_as_it_is_registered(
    use, make_table, monkeypatch, tmp_path
):
    """On MySQL a column is added before its entry in the register is committed."""
    make_table("biz_orders", column("sku"))
    half_done, save = threading.Event(), Table.save

    def slowly(table):
        half_done.set()
        time.sleep(0.3)
        save(table)

    monkeypatch.setattr(Table, "save", slowly)
    with meanwhile(lambda: use("datamodel_update", tableName="biz_orders", addColumns=[column("zzadded")])):
        assert half_done.wait(30)
        call_command("backup", tmp_path / "backup.zip", stdout=io.StringIO())

    with ZipFile(tmp_path / "backup.zip") as backup:
        data = backup.read(backup.namelist()[0])
    # In the table's definition and in the register, or in neither.
    assert data.count(b"zzadded") == (0 if IS_SQLITE else 2)
