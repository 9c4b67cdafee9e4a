"""The tenant that `serve --demo` makes, with the examples published and the manual loaded."""

import json
from graphlib import TopologicalSorter
from pathlib import Path
from secrets import token_urlsafe
from tempfile import NamedTemporaryFile
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform.package_data import EXAMPLES
from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import Tenant, User
from agent_platform.tenancy.secrets import store_secret
from agent_platform.tenancy.tokens import issue_token, user_for_token
from tools.interfaces.models import DataInterface
from tools.knowledge import manual
from workflows.definitions import operations as definitions
from workflows.definitions import validator
from workflows.dsl.reader import read
from workflows.engine.driver import drive
from workflows.executions import events
from workflows.executions import operations as executions

TENANT = "demo"
ADMINISTRATOR = f"{TENANT}-admin"
SET_UP = "set_up_purchasing"


def examples() -> dict[str, dict[str, Any]]:
    """Return the example definitions by code, each after the sub-workflows that it calls."""
    found = {path.stem: validator.accept(path.read_bytes()) for path in sorted(EXAMPLES.glob("*.json"))}
    calls = {code: [called for _node, called in read(dsl)[0].calls()] for code, dsl in found.items()}
    return {code: found[code] for code in TopologicalSorter(calls).static_order()}


def install() -> None:
    """Create the demo tenant with its examples and the manual. An existing one is left untouched."""
    with transaction.atomic():
        if Tenant.objects.filter(code__iexact=TENANT).exists():
            return
        password = token_urlsafe(15)
        user = create_tenant(TENANT, password)
        # Before the commit, so that no crash leaves a tenant that nobody can enter.
        _remember({"password": password, "token": issue_token(user, TENANT)})
    install_examples(user.identity())
    manual.install(user.identity())


def install_examples(identity: Identity) -> None:
    """Publish the examples, after running the one that creates their table, form and approval process."""
    drafts = {code: definitions.create(identity, dsl) for code, dsl in examples().items()}
    store_secret(identity.tenant_id, "purchase_webhook", token_urlsafe(24))
    DataInterface(
        tenant_id=identity.tenant_id,
        code="supplier_orders",
        description="Point it at your own server. Until then it fails, which shows the undo.",
        method="POST",
        url="https://supplier.invalid/orders",
    ).save()
    set_up = definitions.publish(identity, drafts.pop(SET_UP).pk)
    execution = executions.run(
        identity,
        SET_UP,
        {"managers": [identity.username], "finance": [identity.username]},
        plan_hash=validator.preview_saved(identity, set_up).plan.hash,
    )
    drive(execution.pk)
    events.await_rest(execution, 60)  # A worker may have been quicker.
    for draft in drafts.values():
        definitions.publish(identity, draft.pk)


def login_lines() -> list[str]:
    """Return the lines that say how to log in. A saved password or token is shown only while it works."""
    members = User.rows.of(Tenant.objects.get(code__iexact=TENANT).pk)
    user = members.filter(username=ADMINISTRATOR, is_active=True).first()
    if user is None:
        message = _(
            "%(user)s is deactivated or gone. To manage members at /admin/: agent-platform createsuperuser"
        )
        return [message % {"user": ADMINISTRATOR}]
    login = _remembered()
    password, token = login.get("password", ""), login.get("token", "")
    return [
        _("User name: %(user)s") % {"user": user.username},
        _("Password: %(password)s") % {"password": password}
        if password and user.check_password(password)
        else _("To set a new password: agent-platform changepassword %(user)s") % {"user": user.username},
        f"export TOKEN={token}"
        if user_for_token(token) == user
        else _("To get an API token, log in and open /admin/tenancy/token/add/"),
    ]


def _login_file() -> Path:
    return settings.AGENT_DATA_DIR / "demo_login.json"


def _remember(login: dict[str, str]) -> None:
    # A temporary file has mode 600 from its first moment.
    with NamedTemporaryFile("w", dir=settings.AGENT_DATA_DIR, delete=False) as draft:
        json.dump(login, draft)
    Path(draft.name).replace(_login_file())


def _remembered() -> dict[str, str]:
    try:
        return json.loads(_login_file().read_bytes())
    except (OSError, ValueError):
        return {}
