import os
import re
import stat
import subprocess
import sys
from io import StringIO

import pytest
from django.contrib.auth import authenticate
from django.core.management import CommandError
from django.core.management.base import OutputWrapper

from agent_platform.signals import demo_requested
from agent_platform.tenancy.accounts import create_tenant, create_user
from agent_platform.tenancy.models import Token, User
from agent_platform.tenancy.tokens import user_for_token
from tests.serving.conftest import Command
from tests.support.docs import ROOT
from workflows import demo
from workflows.models import Definition


@pytest.fixture
def start_demo(transactional_db, settings, tmp_path):
    settings.AGENT_DATA_DIR = tmp_path

    def start():
        output = StringIO()
        demo_requested.send(sender=None, stdout=OutputWrapper(output))
        return output.getvalue()

    return start


def statuses():
    return sorted(Definition.rows.across_tenants().values_list("code", "status"))


def test_the_demo_publishes_the_examples_and_prints_a_login_that_works(start_demo, tmp_path):
    name, password, token = (re.split("[ =]", line)[-1] for line in start_demo().splitlines())
    assert authenticate(username=name, password=password) == user_for_token(token) is not None
    assert statuses() == [(code, "PUBLISHED") for code in sorted(demo.examples())]
    assert stat.S_IMODE((tmp_path / "demo_login.json").stat().st_mode) == 0o600


def test_a_later_start_changes_nothing_and_prints_the_same_login(start_demo):
    first = start_demo()
    Definition.rows.across_tenants().filter(code="poll_job").delete()
    before = statuses()
    assert (start_demo(), statuses(), Token.rows.across_tenants().count()) == (first, before, 1)


def test_what_no_longer_works_gives_way_to_how_to_replace_it(start_demo, client):
    _name, password, token = start_demo().splitlines()
    user = User.objects.get()
    user.set_password("chosen by its owner")
    user.save()
    assert start_demo().splitlines()[1:] == [
        "To set a new password: agent-platform changepassword demo-admin",
        token,
    ]
    user.tokens.all().delete()
    client.force_login(user)
    assert client.get(start_demo().split()[-1]).status_code == 200
    assert password not in start_demo()
    User.objects.update(is_active=False)
    assert "createsuperuser" in start_demo()


def test_a_tenant_named_demo_that_someone_made_is_left_alone(start_demo):
    create_tenant("demo", "their own")
    assert "changepassword" in start_demo()
    assert statuses() == []


def test_a_demo_that_cannot_be_made_says_why(start_demo, tenant):
    create_user(tenant, "demo-admin", None)
    with pytest.raises(CommandError, match="demo-admin is taken"):
        start_demo()


def test_the_readmes_lines_work_against_a_real_server(tmp_path):
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "agent_platform.settings",
        "AGENT_DATA_DIR": str(tmp_path),
        **dict.fromkeys(["AGENT_PLUGINS", "DATABASE_URL", "REDIS_URL"], ""),
    }
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    at = next(index for index, block in enumerate(blocks) if "curl" in block)
    curl, printed, command = blocks[at : at + 3]
    options = {"capture_output": True, "text": True, "env": environment, "cwd": ROOT, "timeout": 90}
    server = Command(["serve", "--demo", "--port", "0"], environment, tmp_path / "serve.log")
    try:
        lines = server.says("export TOKEN=.*\n")[0] + curl.replace("http://127.0.0.1:8000", server.url)
        by_curl = subprocess.run(["bash", "-euo", "pipefail", "-c", lines], **options)
        by_command = subprocess.run(
            [sys.executable, "manage.py", *command.split()[1:]], input="y\n", **options
        )
    finally:
        server.process.kill()
        server.process.wait()
    assert (by_curl.stdout, by_curl.stderr) == (printed, "")
    assert (by_command.returncode, by_command.stderr) == (0, "")
    assert all(line in by_command.stdout for line in printed.splitlines())
