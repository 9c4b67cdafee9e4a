"""The settings that docs/deploying.md gives, in a process of their own. It needs neither of their servers."""

import json
import os
import re
import subprocess
import sys
from secrets import token_urlsafe

from tests.support.docs import ROOT

PROBE = """
import json, django
django.setup()
from django.core import checks
from django.test import Client

def ask(path, host="agents.example.com", **headers):
    reply = Client().get(path, headers={"host": host, **headers})
    cookies = {name: cookie["secure"] for name, cookie in reply.cookies.items()}
    return [reply.status_code, reply.get("Location"), reply.get("Strict-Transport-Security"), cookies]

found = checks.run_checks(include_deployment_checks=True)
print(json.dumps({
    "checks": [each.id for each in found if not each.is_silenced()],
    "plain": ask("/login/", x_forwarded_proto="http"),
    "proxied": ask("/login/", x_forwarded_proto="https"),
    "health": ask("/healthz", "10.0.0.7:8000")[:2],
    "stranger": ask("/login/", "other.example.com", x_forwarded_proto="https")[0],
}))
"""


def documented():
    page = (ROOT / "docs/deploying.md").read_text()
    block = re.search(r"^## Production settings$.*?^```sh$(.*?)^```", page, re.M | re.S)[1]
    return dict(re.findall(r"^(\w+)=(\S*)", block, re.M))


def probe(folder, **changes):
    own = {"SECRET_KEY": token_urlsafe(50), "DATABASE_URL": "", "REDIS_URL": "", "AGENT_DATA_DIR": folder}
    process = {"DJANGO_SETTINGS_MODULE": "agent_platform.settings", "PYTHONPATH": ROOT}
    environment = {"PATH": os.environ["PATH"], **documented(), **own, **process, **changes}
    done = subprocess.run([sys.executable, "-c", PROBE], env=environment, cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_the_documented_settings_pass_the_deployment_checks_and_keep_to_https(tmp_path):
    assert {"SECRET_KEY", "DATABASE_URL", "REDIS_URL"} <= documented().keys()
    assert probe(tmp_path) == {
        "checks": [],
        "plain": [301, "https://agents.example.com/login/", None, {}],
        "proxied": [200, None, "max-age=31536000; includeSubDomains", {"csrftoken": True}],
        # The view's own answer, as nothing has been migrated.
        "health": [503, None],
        "stranger": 400,
    }


def test_an_installation_on_plain_http_works_and_is_warned(tmp_path):
    plain = "http://agents.example.com"
    found = probe(tmp_path, AGENT_PUBLIC_URL=plain, CSRF_TRUSTED_ORIGINS=plain)
    assert found["plain"] == [200, None, None, {"csrftoken": ""}]
    assert {"security.W004", "security.W008", "security.W012"} <= {*found["checks"]}
