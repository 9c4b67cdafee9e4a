import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.utils.translation import gettext as _

from agent_platform.backups import archive, operations


class Command(BaseCommand):
    help = "Writes one consistent copy of the whole database to a file, while the platform keeps serving."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", metavar="FILE", help="An earlier backup of this name is replaced. - is standard output."
        )

    def handle(self, *, file: str, **options: Any) -> None:
        with operations.reporting_failures(_("No backup was made.")):
            if file == "-":
                self.stderr.write("\n".join(self._to_standard_output()), str)
            else:
                self.stdout.write("\n".join(self._to_file(Path(file).resolve())))

    def _to_file(self, path: Path) -> list[str]:
        operations.check_destination(path)
        with archive.replacing(path) as (stream, scratch):
            return operations.back_up(stream, scratch)

    def _to_standard_output(self) -> list[str]:
        if sys.stdout.isatty():
            raise CommandError(_("A backup is not text. Name a file, or redirect the output."))
        with TemporaryDirectory(prefix=".unfinished-backup-", dir=settings.AGENT_DATA_DIR) as scratch:
            lines = operations.back_up(sys.stdout.buffer, Path(scratch))
        sys.stdout.flush()
        return lines
