"""The backup file: a ZIP archive of the database and its description, each with a checksum."""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, is_zipfile

from django.core.management import CommandError
from django.utils.translation import gettext as _
from pydantic import BaseModel

FORMAT = 1
DESCRIPTION, KEY = "backup.json", "secret_key"
DATA = {"sqlite": "db.sqlite3", "mysql": "database.sql"}
"""The name of the member that holds the database, by Django's name for its kind."""

_ZIP_START, _SQLITE_START = b"PK\x03\x04", b"SQLite format 3\0"
# What `zipfile`, pydantic and SQLite raise on bytes that make no sense.
_UNREADABLE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, sqlite3.Error)


class Snapshot(BaseModel):
    """The facts about a copy of the database that tell whether another server can load it."""

    taken_at: datetime
    migrations: list[tuple[str, str]]
    collations: list[str] = []
    longest_statement: int = 0
    left_out: list[str] = []
    """The names of the database's triggers, views and routines, which someone else has made."""


class Description(BaseModel):
    format: int = FORMAT
    release: str = ""
    vendor: str
    snapshot: Snapshot
    key_fingerprints: list[str] = []
    """Those of SECRET_KEY and then of its fallbacks."""


class _Format(BaseModel):
    format: int


@dataclass(frozen=True)
class Backup:
    """A backup whose checksums are right."""

    description: Description
    data: IO[bytes]
    key: str | None = None
    """The generated secret key, where the installation used one."""


# Writing


def writer(stream: IO[bytes]) -> ZipFile:
    return ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1)


@contextmanager
def replacing(path: Path) -> Iterator[tuple[IO[bytes], Path]]:
    """Yield a private file that takes this path once it is whole and on disk, and a scratch folder."""
    if path.exists() and not _is_replaceable(path):
        message = _("%(file)s exists and is not a backup, so it was left alone. Choose another name.")
        raise CommandError(message % {"file": path})
    with TemporaryDirectory(prefix=".unfinished-backup-", dir=path.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.touch(0o600)
        with draft.open("wb") as stream:
            yield stream, Path(scratch)
        flush(draft)
        draft.replace(path)
    flush(path.parent)


def flush(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def install(draft: Path, path: Path) -> None:
    """Move a file into the data directory for good. Under sudo, it gets that folder's owner."""
    if os.geteuid() == 0:
        folder = path.parent.stat()
        with suppress(PermissionError):
            os.chown(draft, folder.st_uid, folder.st_gid)
    flush(draft)
    draft.replace(path)
    flush(path.parent)


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    if not is_zipfile(path):
        return path.stat().st_size == 0
    try:
        with ZipFile(path) as archive:
            return DESCRIPTION in archive.namelist()
    except _UNREADABLE:
        return False


# Reading


@contextmanager
def verified(stream: IO[bytes], name: str) -> Iterator[Backup]:
    """Read a whole backup, and yield it if nothing in it is missing or damaged."""
    start = stream.read(len(_SQLITE_START))
    stream.seek(0)
    if start == _SQLITE_START:
        with _reading(name):
            backup = Backup(_describe_sqlite_file(Path(stream.name)), stream)
    elif start.startswith(_ZIP_START):
        with _reading(name):
            backup = _unpack(ZipFile(stream), name)
    else:
        raise _not_a_backup(name)
    with nullcontext() if backup.data is stream else backup.data:
        yield backup


def _unpack(archive: ZipFile, name: str) -> Backup:
    if member := archive.testzip():
        raise BadZipFile(f"wrong checksum of {member}")
    if DESCRIPTION not in (members := archive.namelist()):
        raise _not_a_backup(name)
    text = archive.read(DESCRIPTION)
    if _Format.model_validate_json(text).format > FORMAT:
        raise too_new()
    description = Description.model_validate_json(text)
    if (data := DATA.get(description.vendor)) is None or data not in members:
        raise _not_a_backup(name)
    return Backup(description, archive.open(data), archive.read(KEY).decode() if KEY in members else None)


def _describe_sqlite_file(path: Path) -> Description:
    """Describe a plain copy of the database, such as the `sqlite3` program's `.backup` makes."""
    log = Path(f"{path}-wal")
    if log.exists() and log.stat().st_size:
        message = _("Part of this database is in %(log)s. Make one file of it with `.backup` in `sqlite3`.")
        raise CommandError(message % {"log": log})
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        migrations = database.execute("SELECT app, name FROM django_migrations").fetchall()
    taken_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return Description(vendor="sqlite", snapshot=Snapshot(taken_at=taken_at, migrations=migrations))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise damaged(name, error) from None


def damaged(name: str, cause: object) -> CommandError:
    message = _("%(file)s is cut short or damaged (%(cause)s). Nothing was changed. Use another backup.")
    return CommandError(message % {"file": name, "cause": str(cause).partition("\n")[0]})


def too_new() -> CommandError:
    return CommandError(
        _("A newer release made this backup. Nothing was changed. Upgrade, and then restore.")
    )


def _not_a_backup(name: str) -> CommandError:
    message = _("%(file)s is not a backup that `agent-platform backup` made. Nothing was changed.")
    return CommandError(message % {"file": name})
