from argparse import ArgumentParser
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, call_command
from django.utils.translation import gettext as _

from agent_platform.env import OPTIONS
from agent_platform.monitoring.pulse import Duty, Pulse
from agent_platform.monitoring.readiness import Watch
from agent_platform.serving import process, web
from agent_platform.serving.beat import Beat
from agent_platform.serving.worker import Worker
from agent_platform.signals import demo_requested


class Command(BaseCommand):
    help = "Migrates the database, then runs the web server, a worker and beat in one process."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="Default: %(default)s, this machine only.")
        parser.add_argument(
            "--port", type=int, default=8000, help="Default: %(default)s. 0 takes a free one."
        )
        parser.add_argument("--demo", action="store_true", help="Create a tenant with the examples, once.")
        parser.add_argument("--web-only", action="store_true", help="Leave out the worker and beat.")

    def handle(self, *, host: str, port: int, demo: bool, web_only: bool, **options: Any) -> None:
        if web_only:
            process.require_redis("serve --web-only")
        process.require_database()
        with web.listen(host, port) as listener:
            # From here on, so that Ctrl-C doesn't leave a migration half applied.
            process.stop_on_signals()
            call_command("migrate", interactive=False, verbosity=max(options["verbosity"] - 1, 0))
            if demo:
                demo_requested.send(sender=Command, stdout=self.stdout)
            address = listener.getsockname()[:2]
            background = [] if web_only else [Worker(), Beat()]
            server = web.Web(listener, on_ready=lambda: self._announce(*address))
            process.run(Pulse() if web_only else Pulse(*Duty), *background, Watch(), server)

    def _announce(self, bound: str, port: int) -> None:
        address = ip_address(bound)
        if not address.is_loopback and OPTIONS["ALLOWED_HOSTS"].default == settings.ALLOWED_HOSTS:
            self.stdout.write(
                _(
                    "Other machines are refused until ALLOWED_HOSTS lists the name or address that they use "
                    "for this one, as in ALLOWED_HOSTS=%(example)s,localhost,127.0.0.1"
                )
                % {"example": "agents.example.com"}
            )
        if address.is_unspecified:
            address = ip_address("127.0.0.1" if address.version == 4 else "::1")
        host = address if address.version == 4 else f"[{address}]"
        if OPTIONS["AGENT_PUBLIC_URL"].default == settings.AGENT_PUBLIC_URL:
            settings.AGENT_PUBLIC_URL = f"http://{host}:{port}"
        self.stdout.write(_("Ready at %(url)s (Ctrl-C stops it)") % {"url": f"http://{host}:{port}/"})
        self.stdout.flush()
