from typing import Any

from django.core.management import BaseCommand
from django.utils.translation import gettext as _

from agent_platform.serving import process
from agent_platform.serving.beat import Beat


class Command(BaseCommand):
    help = "Prompts the sweeps of a distributed installation. One is enough, and a second is harmless."

    def handle(self, **options: Any) -> None:
        process.require_redis("beat")
        process.stop_on_signals()
        beat = Beat()
        self.stdout.write(_("Beat started."))
        self.stdout.flush()
        process.run(beat)
