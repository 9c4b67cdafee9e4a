from typing import Any

from django.core.management import BaseCommand
from django.utils.translation import gettext as _

from agent_platform import capacity
from agent_platform.monitoring.pulse import Pulse
from agent_platform.monitoring.readiness import Watch
from agent_platform.serving import process
from agent_platform.serving.worker import Worker


class Command(BaseCommand):
    help = "Runs executions for a distributed installation. Start as many workers as you need."

    def handle(self, **options: Any) -> None:
        process.require_redis("worker")
        process.require_database()
        self.check_migrations()
        process.stop_on_signals()
        worker = Worker()
        self.stdout.write(_("Worker started with %(count)d threads.") % {"count": capacity.run_threads()})
        self.stdout.flush()
        process.run(Pulse(), worker, Watch())
