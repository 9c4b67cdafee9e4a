"""Base classes and helpers for the platform's management commands."""

import fcntl
import os
from secrets import token_urlsafe
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing, suggestion
from agent_platform.tenancy.models import Tenant, User
from agent_platform.tenancy.tokens import issue_token


class PlatformCommand(BaseCommand):
    """A command that first checks or migrates the database, and reports a PlatformError in one line."""

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            _prepare_database()
            return super().execute(*args, **options)
        except PlatformError as error:
            raise CommandError(f"{error.message} ({error.code})") from error


class AccountCommand(PlatformCommand):
    """A command that makes an account. Passwords stay off the command line, where others can see them."""

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument(
            "--password-env",
            metavar="VAR",
            help=_("The environment variable that holds the password. Without it, one is generated."),
        )

    def create(self, password: str, **options: Any) -> User:
        raise NotImplementedError

    def handle(self, *args: Any, password_env: str | None, **options: Any) -> None:
        password = token_urlsafe(15) if password_env is None else from_environment(password_env)
        user = self.create(password, **options)
        self.stdout.write(_("Created %(user)s in %(tenant)s.") % {"user": user, "tenant": user.tenant})
        if password_env is None:
            self.stdout.write(_("Password: %(password)s") % {"password": password})
        self.stdout.write(_("API token, shown only now:"))
        self.stdout.write(issue_token(user))


def from_environment(variable: str) -> str:
    if not (value := os.environ.get(variable)):
        raise CommandError(
            _("The environment variable %(name)s is empty or not set. Export it first.") % {"name": variable}
        )
    return value


def tenant_named(code: str | None) -> Tenant:
    """Return the tenant that `--tenant` names, or the only tenant if the option is left out."""
    tenants = {tenant.code: tenant for tenant in Tenant.objects.all()}
    if code in tenants:
        return tenants[code]
    if not tenants:
        message = _("There is no tenant yet. Make one with: agent-platform create_tenant CODE")
    elif code is not None:
        message = _("There is no tenant %(code)s. %(hint)s") % {
            "code": code,
            "hint": suggestion(code, tenants),
        }
    elif len(tenants) == 1:
        return next(iter(tenants.values()))
    else:
        raise PlatformError(
            "TENANT_REQUIRED", _("Say which tenant with --tenant: %(codes)s.") % {"codes": listing(tenants)}
        )
    raise PlatformError("TENANT_NOT_FOUND", message, status=404)


def _prepare_database() -> None:
    try:
        executor = MigrationExecutor(connection)
    except CommandError:
        raise
    except OperationalError as error:
        raise CommandError(
            _("The database cannot be reached: %(cause)s. Check DATABASE_URL.") % {"cause": error}
        ) from error
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if connection.vendor != "sqlite":
        # A shared database changes when its operator says so, not when some command happens to run.
        raise CommandError(_("The database is not up to date. First run: agent-platform migrate"))
    with (settings.AGENT_DATA_DIR / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        call_command("migrate", verbosity=0, interactive=False)
