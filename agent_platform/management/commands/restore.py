import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from shutil import copyfileobj
from tempfile import NamedTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.utils.translation import gettext as _

from agent_platform.backups import archive, operations


class Command(BaseCommand):
    help = "Replaces the whole database with a backup. Restored runs then ask before each outside write."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="What `backup` wrote. - is standard input.")
        parser.add_argument("--yes", action="store_true", help="Replace the database without asking.")
        parser.add_argument(
            "--without-key",
            action="store_true",
            help="Restore although the backup's SECRET_KEY is lost. Its secrets must be entered again.",
        )

    def handle(self, *, file: str, yes: bool, without_key: bool, **options: Any) -> None:
        with (
            operations.reporting_failures(_("The restore did not finish, and can be run again.")),
            _opened(file) as stream,
            archive.verified(stream, file) as backup,
        ):
            report = operations.restore(backup, partial(self._confirm, yes=yes), without_key=without_key)
        self.stdout.write("\n".join(report))

    def _confirm(self, plan: list[str], *, yes: bool) -> None:
        self.stdout.write("\n".join(plan))
        self.stdout.flush()
        if yes:
            return
        if not (sys.stdin and sys.stdin.isatty()):
            raise CommandError(
                _("There is no terminal to ask at. Nothing was changed. Pass --yes to go ahead.")
            )
        self.stdout.write(_("Go ahead? [y/N]"), ending=" ")
        self.stdout.flush()
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise CommandError(_("Nothing was changed."))


@contextmanager
def _opened(file: str) -> Iterator[IO[bytes]]:
    """Yield the backup as a file that can be read twice: once to check it, and once to load it."""
    if file != "-" and not Path(file).exists():
        raise CommandError(_("There is no file %(file)s. Nothing was changed.") % {"file": file})
    with sys.stdin.buffer if file == "-" else Path(file).open("rb") as source:
        if file != "-" and source.seekable():
            yield source
            return
        with NamedTemporaryFile(prefix=".unfinished-restore-", dir=settings.AGENT_DATA_DIR) as copy:
            copyfileobj(source, copy)
            copy.seek(0)
            yield copy
