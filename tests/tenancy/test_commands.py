import os
import subprocess
import sys
from io import StringIO

import pytest
from django.contrib.auth import authenticate
from django.core.management import CommandError, call_command

from agent_platform.tenancy import permissions
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.models import Tenant, Token
from agent_platform.tenancy.tokens import user_for_token
from tests.support.docs import ROOT


def run(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue().splitlines()


def test_create_tenant_makes_an_enabled_tenant_whose_administrator_holds_everything(db, monkeypatch):
    monkeypatch.setenv("PASSWORD", "from the environment")
    lines = run("create_tenant", "acme", "--password-env", "PASSWORD")
    user = user_for_token(lines[-1])
    assert user == authenticate(username="acme-admin", password="from the environment")
    assert admit(user.pk, user.tenant_id).can("agent:anything:at-all")
    assert (user.is_staff, user.is_superuser) == (True, False)
    assert "from the environment" not in str(lines)
    assert lines[-1] not in str(Token.rows.of(user.tenant_id).values().get())


def test_without_a_variable_a_password_is_generated_and_printed(db):
    password = run("create_tenant", "acme")[1].removeprefix("Password: ")
    assert authenticate(username="acme-admin", password=password)


def test_create_tenant_works_as_the_first_command_of_a_fresh_installation(tmp_path):
    environment = {"PATH": os.environ["PATH"], "AGENT_DATA_DIR": str(tmp_path / "data")}
    command = [sys.executable, ROOT / "manage.py", "create_tenant", "acme"]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines()[-1].startswith("agt_")


def test_create_user_grants_exactly_what_is_asked_in_the_only_tenant(tenant):
    lines = run("create_user", "bo", "--permission", "agent:role:query", "--permission", "agent:role:create")
    identity = user_for_token(lines[-1]).identity()
    assert (identity.tenant_id, identity.is_admin) == (tenant.pk, False)
    assert identity.permissions == {"agent:role:query", "agent:role:create"}


def test_a_tenants_own_permissions_can_be_granted_only_there(tenant, outsider, monkeypatch):
    monkeypatch.setattr(permissions, "_sources", [])
    permissions.register_source(lambda tenant_id: {"form:leave": "Leave"} if tenant_id == tenant.pk else {})
    token = run("create_user", "bo", "--tenant", "acme", "--permission", "form:leave")[-1]
    assert user_for_token(token).identity().can("form:leave")
    with pytest.raises(CommandError, match="no permission form:leave"):
        run("create_user", "cy", "--tenant", "other", "--permission", "form:leave")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["create_tenant", "ACME"], "already exists"),
        (["create_tenant", "two words"], "code: "),
        (["create_tenant", "x" * 64], "at most 63"),
        (["create_tenant", "new", "--password-env", "NOT_SET_ANYWHERE"], "NOT_SET_ANYWHERE is empty"),
        (["create_user", "bo"], "--tenant: acme, other"),
        (["create_user", "bo", "--tenant", "acne"], "Did you mean acme?"),
        (["create_user", "Outsider", "--tenant", "acme"], "is taken"),
        (["create_user", "b o", "--tenant", "acme"], "username: "),
        (["create_user", "bo", "--tenant", "acme", "--permission", "agent:role:qeury"], "agent:role:query"),
    ],
)
def test_a_mistake_is_reported_with_its_fix(tenant, outsider, arguments, words):
    with pytest.raises(CommandError) as raised:
        run(*arguments)
    assert words in str(raised.value)


def test_a_tenant_whose_administrators_name_is_taken_is_not_left_half_made(tenant):
    run("create_user", "new-admin")
    with pytest.raises(CommandError, match="is taken"):
        run("create_tenant", "new")
    assert list(Tenant.objects.all()) == [tenant]
