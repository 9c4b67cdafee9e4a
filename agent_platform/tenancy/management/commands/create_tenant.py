from typing import Any

from django.utils.translation import gettext as _

from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.commands import AccountCommand
from agent_platform.tenancy.models import User


class Command(AccountCommand):
    help = _("Creates an enabled tenant and its administrator CODE-admin, and prints an API token last.")

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument("code", metavar="CODE", help=_("Letters, digits, hyphens and underscores."))
        super().add_arguments(parser)

    def create(self, password: str, **options: Any) -> User:
        return create_tenant(options["code"], password)
