from typing import Any

from django.utils.translation import gettext as _

from agent_platform.tenancy.accounts import create_user
from agent_platform.tenancy.commands import AccountCommand, tenant_named
from agent_platform.tenancy.models import User


class Command(AccountCommand):
    help = _("Creates a member of a tenant, and prints an API token last.")

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--tenant", metavar="CODE", help=_("Optional where there is one tenant."))
        parser.add_argument(
            "--permission",
            metavar="P",
            action="append",
            default=[],
            help=_("A permission to grant, such as agent:workflow:run. Repeat it for more."),
        )
        super().add_arguments(parser)

    def create(self, password: str, **options: Any) -> User:
        return create_user(tenant_named(options["tenant"]), options["name"], password, options["permission"])
