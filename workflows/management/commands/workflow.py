"""The `workflow` command: picks the member to act as, and calls a subcommand from `workflows.terminal`."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable
from importlib import import_module
from typing import Any

from django.core.management import CommandError
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, suggestion
from agent_platform.tenancy.commands import PlatformCommand, tenant_named
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from workflows.terminal.screen import Screen, plain
from workflows.terminal.subcommands import SUBCOMMANDS


class Command(PlatformCommand):
    help = _("Works with workflows from a terminal.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        _add_shared_options(parser)
        parser.set_defaults(tenant=None, user=None, json=False)
        subparsers = parser.add_subparsers(dest="subcommand", required=True)
        # Here rather than at start-up, so that a server loads nothing that only a terminal needs.
        import_module("workflows.terminal.builtin_subcommands")
        autodiscover_modules("terminal")
        for name, (action, subject, purpose, options) in SUBCOMMANDS.items():
            subparser = subparsers.add_parser(name, help=purpose, description=purpose)
            subparser.add_argument(subject, metavar=subject.upper())
            for option, keywords in options.items():
                subparser.add_argument("--" + option.replace("_", "-"), **keywords)
            subparser.set_defaults(action=action)
            _add_shared_options(subparser)

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            self._screen(options).result(_as_json(error))
            raise CommandError(plain(str(error))) from error

    def handle(self, *, action: Callable[..., int], **options: Any) -> None:
        identity = _identity(options["tenant"], options["user"])
        if status := action(self._screen(options), identity, **options):
            raise SystemExit(status)

    def _screen(self, options: dict[str, Any]) -> Screen:
        return Screen(self.stdout, self.stderr, as_json=options["json"], colour=not options["no_color"])


def _add_shared_options(parser: ArgumentParser) -> None:
    """Add the options that go before or after a subcommand. They have no defaults, which would override."""
    group = parser.add_argument_group(_("for every subcommand"), argument_default=SUPPRESS)
    group.add_argument("--tenant", metavar="CODE", help=_("Optional where there is one tenant."))
    group.add_argument("--user", metavar="NAME", help=_("Act as this member, not as the administrator."))
    group.add_argument("--json", action="store_true", help=_("Print one JSON document, and nothing else."))


def _identity(tenant_code: str | None, username: str | None) -> Identity:
    tenant = tenant_named(tenant_code)
    members = User.rows.of(tenant.pk).filter(is_active=True).order_by("pk")
    if username is None:
        user = members.filter(is_tenant_admin=True).first()
        message = _("%(tenant)s has no active administrator. Name a member with --user.")
    else:
        user = members.filter(username=plain(username)).first()
        message = _("%(tenant)s has no active member %(name)s.")
    if user is None:
        hint = suggestion(username or "", members.values_list("username", flat=True))
        raise PlatformError("USER_NOT_FOUND", f"{message % {'tenant': tenant.code, 'name': username}} {hint}")
    return user.identity()


def _as_json(error: CommandError) -> dict[str, Any]:
    if isinstance(cause := error.__cause__, PlatformError):
        return {"error": cause.code, "msg": cause.message, "data": cause.data}
    return {"error": "COMMAND_FAILED", "msg": str(error), "data": None}
