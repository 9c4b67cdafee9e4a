"""Takes a backup, and restores one. Each returns the lines that its command prints."""

import signal
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from secrets import token_hex
from typing import IO

from django import db
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.backups import archive, guard, keys, mysql, sqlite
from agent_platform.backups.archive import Backup, Description
from agent_platform.monitoring.models import Process
from agent_platform.signals import restored
from agent_platform.tenancy.models import Secret

_KINDS = {"sqlite": "SQLite", "mysql": "MySQL / MariaDB"}

_database = sqlite if connection.vendor == "sqlite" else mysql


@contextmanager
def reporting_failures(outcome: str) -> Iterator[None]:
    """Report a failure of the disk or the database in one line, and tidy up after SIGTERM as after Ctrl-C."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except CommandError:
        raise
    except KeyboardInterrupt:
        raise CommandError(f"{_('Interrupted.')} {outcome}", returncode=130) from None
    except (OSError, db.Error, sqlite3.Error) as error:
        raise CommandError(f"{error}. {outcome}") from error
    finally:
        signal.signal(signal.SIGTERM, previous)


def check_destination(path: Path) -> None:
    if not path.parent.is_dir():
        raise CommandError(_("There is no folder %(folder)s. Create it first.") % {"folder": path.parent})
    if connection.vendor == "sqlite" and sqlite.is_own_file(path):
        raise CommandError(_("%(file)s is kept for the database. Choose another name.") % {"file": path})


def back_up(stream: IO[bytes], scratch: Path) -> list[str]:
    is_missing = connection.vendor == "sqlite" and not guard.sqlite_file().exists()
    if is_missing or Secret._meta.db_table not in connection.introspection.table_names():
        message = _("There is no installation in %(name)s. Check AGENT_DATA_DIR and DATABASE_URL.")
        raise CommandError(message % {"name": _database.name()})
    key, warnings = keys.generated(), keys.unreadable_secrets()
    with archive.writer(stream) as file:
        with file.open(archive.DATA[connection.vendor], "w", force_zip64=True) as data:
            snapshot = _database.dump(data, scratch)
        if key:
            file.writestr(archive.KEY, key)
        # Last, so that a backup that broke off has none, even on a pipe.
        description = Description(
            release=version("agent-platform"),
            vendor=connection.vendor,
            snapshot=snapshot,
            key_fingerprints=keys.fingerprints(),
        )
        file.writestr(archive.DESCRIPTION, description.model_dump_json(indent=2))
    if snapshot.left_out:
        message = _("Warning: the backup lacks these SQL triggers, views and routines: %(names)s.")
        warnings.append(message % {"names": ", ".join(snapshot.left_out)})
    return [
        _("Backed up %(name)s as it was at %(time)s.") % _facts(description),
        _("The backup holds the generated secret key, so keep it as private as the data directory.")
        if key
        else _("The backup does not hold SECRET_KEY, which a restore needs. Keep that too."),
        *warnings,
    ]


def restore(backup: Backup, confirm: Callable[[list[str]], None], *, without_key: bool) -> list[str]:
    """Check all that can be checked, have `confirm` show what will happen, and replace the database."""
    description = backup.description
    if description.vendor != connection.vendor:
        message = _(
            "The backup is of a %(theirs)s database, and this installation uses %(ours)s. Nothing was "
            "changed. Check DATABASE_URL."
        )
        raise CommandError(
            message % {"theirs": _KINDS[description.vendor], "ours": _KINDS[connection.vendor]}
        )
    notes = [*_check_migrations(description), *keys.check(backup, without_key=without_key)]
    suffix = f".replaced-{clock.now():%Y%m%d-%H%M%S}-{token_hex(2)}"
    report, kept = [_("Restored %(name)s to %(time)s.") % _facts(description)], list[Path]()

    def adopt_key() -> None:
        if backup.key and keys.must_adopt(backup):
            kept.append(keys.adopt(backup.key, suffix))

    with guard.restoring():
        _database.check(backup)
        plan = _("This replaces everything in %(name)s with the backup of %(time)s.") % _facts(description)
        confirm([plan, *notes])
        kept += _database.restore(backup, lambda: report.extend(_prepare(backup)), adopt_key, suffix)
        report += keys.unreadable_secrets()
        connection.close()
    if kept:
        report.append(_("What was replaced is kept until you delete it:"))
        report += [f"  {path}" for path in sorted(kept)]
    return report


def _facts(description: Description) -> dict[str, str]:
    return {"name": _database.name(), "time": f"{description.snapshot.taken_at:%Y-%m-%d %H:%M:%S} UTC"}


def _check_migrations(description: Description) -> list[str]:
    """Raise if a newer release made the backup, and return a note if it has the tables of other apps."""
    loader = MigrationLoader(None)
    known = {
        *loader.disk_migrations,
        *(old for each in loader.disk_migrations.values() for old in each.replaces),
    }
    strangers = {app for app, name in description.snapshot.migrations if (app, name) not in known}
    if strangers & loader.migrated_apps:
        raise archive.too_new()
    message = _("The backup has the tables of apps that are not installed here: %(apps)s. See AGENT_PLUGINS.")
    return [message % {"apps": ", ".join(sorted(strangers))}] if strangers else []


def _prepare(backup: Backup) -> list[str]:
    """Make the loaded backup fit to serve, and return what was done."""
    report, executor = [], MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", interactive=False, verbosity=0)
        report.append(_("The backup was from an earlier release, and has been migrated."))
    Process.objects.all().delete()  # Or the backup's workers would pass for live ones.
    for _receiver, lines in restored.send(Backup, taken_at=backup.description.snapshot.taken_at):
        report += lines or ()
    return report
