from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.tenancy.accounts import create_user
from agent_platform.tenancy.commands import AccountCommand, tenant_named
from agent_platform.tenancy.models import User


class Command(AccountCommand):
    help = _("Creates a member of a tenant, and prints an API token last.")

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--tenant", metavar="CODE", help=_("Optional where there is one tenant."))
        parser.add_argument("--email", metavar="ADDRESS", default="", help=_("Where their inbox mails them."))
        parser.add_argument(
            "--permission",
            metavar="P",
            action="append",
            default=[],
            help=_("A permission to grant, such as agent:workflow:run. Repeat it for more."),
        )
        super().add_arguments(parser)

    @transaction.atomic
    def create(self, password: str, **options: Any) -> User:
        user = create_user(tenant_named(options["tenant"]), options["name"], password, options["permission"])
        try:
            user.email = User._meta.get_field("email").clean(options["email"].strip(), user)
        except ValidationError as error:
            raise PlatformError("USER_INVALID", f"--email: {' '.join(error.messages)}") from None
        user.save(update_fields=["email"])
        return user
