"""Has a release write the databases that `test_released_databases.py` opens.

Run it once for each release, as `python -m tests.upgrade`, and never edit what the release wrote.
"""

import json
import os
import re
import secrets
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import requests

from tests.support.installation import PASSWORD, mysql_address, scratch_database
from tests.support.runs import Runs
from tests.support.servers import Answer, Hang, Server
from tests.system.remote import Remote, settled
from tests.upgrade import stored

ADD_INTERFACE = f"""
from agent_platform.tenancy.models import Tenant
from agent_platform.tenancy.secrets import store_secret
from tools.interfaces.models import DataInterface
acme = Tenant.objects.get(code="acme")
store_secret(acme.pk, "bank", {stored.SECRET!r}, ["127.0.0.1"])
DataInterface(
    tenant=acme, code="pay", method="POST", url="http://127.0.0.1:{stored.PARTNER_PORT}/pay",
    headers={{"Authorization": "Bearer {{{{secret:bank}}}}"}},
).save()
"""


class Release:
    """The `agent-platform` command of another checkout, on one database."""

    def __init__(self, checkout, folder, database_url):
        self.checkout = checkout
        self.url = None
        self._command = checkout / ".venv/bin/agent-platform"
        environment = {"AGENT_DATA_DIR": folder, "DATABASE_URL": database_url, "PASSWORD": PASSWORD}
        environment |= {"AGENT_LEASE_SECONDS": "2", "AGENT_OUTBOUND_ALLOW": "127.0.0.1", **stored.SETTINGS}
        self._options = {"cwd": folder, "env": {"PATH": os.environ["PATH"], **environment}, "text": True}

    def command(self, *words):
        return subprocess.check_output([self._command, *words], **self._options)

    def account(self, *words):
        return self.command(*words, "--password-env", "PASSWORD").splitlines()[-1]

    @contextmanager
    def serving(self):
        """Serve until the block ends, and then die by SIGKILL."""
        command = [self._command, "serve", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, **self._options) as server:
            try:
                ready = filter(None, (re.search(r"Ready at (\S+)/ ", line) for line in server.stdout))
                self.url = next(ready)[1]
                yield
            finally:
                server.kill()


def fill(release, partner):
    """Use the release, and return the tokens, and what its API then says of all that it stored."""
    with release.serving():
        tokens = {"admin": release.account("create_tenant", "acme")}
        tokens["manager"] = release.account("create_user", "manager", "--tenant", "acme")
        release.command("shell", "-c", ADD_INTERFACE)
        admin = Remote(lambda: release.url, tokens["admin"])
        runs = Runs(admin)

        set_up = json.loads((release.checkout / "examples/set_up_purchasing.json").read_bytes())
        assert settled(runs.start(set_up, managers=["manager"], finance=["manager"]))["status"] == "SUCCEEDED"
        for row in stored.ROWS:
            admin.post("/agent/form-data/create", {"code": "purchases", "data": row}).ok()
        base = admin.post("/agent/knowledge/create", {"name": "Handbook"}).ok()
        upload = f"{release.url}/agent/knowledge/upload?id={base}"
        files = {"file": ("leave.md", stored.DOCUMENT)}
        requests.post(upload, files=files, headers=admin.credentials, timeout=60).raise_for_status()
        for dsl in stored.PUBLISHED:
            runs.publish(dsl)

        partner.on("POST", "/pay", {"paid": True}, Answer(status=422), in_flight := Hang())
        started = {}
        for dsl in stored.RUNS:
            started[dsl["id"]] = run = runs.start(dsl)
            if dsl is stored.IN_DOUBT:
                in_flight.wait()
            elif settled(run) and dsl is stored.AT_A_GATE_IN_A_LOOP:
                run.resume({"hitl_approved": True}).ok()
                settled(run)
    with release.serving():
        assert [wait["kind"] for wait in settled(started["in_doubt"])["waits"]] == ["in_doubt"]
        return {
            "tokens": tokens,
            "runs": {code: stored.run_facts(run) for code, run in started.items()},
            "rows": stored.rows(admin),
        }


def dump(folder, database_url):
    if not database_url:
        with closing(sqlite3.connect(Path(folder) / "db.sqlite3")) as database:
            return "\n".join([*database.iterdump(), ""])
    address = mysql_address(database_url)
    name, options = address.pop("database"), [f"--{key}={value}" for key, value in address.items()]
    command = ["mariadb-dump", *options, "--compact", "--hex-blob", "--default-character-set=utf8mb4", name]
    return "SET FOREIGN_KEY_CHECKS=0;\n" + subprocess.check_output(command, text=True)


def record(checkout, database_url, target):
    with tempfile.TemporaryDirectory() as folder, Server(port=stored.PARTNER_PORT) as partner:
        facts = fill(Release(checkout, folder, database_url), partner)
        target.parent.mkdir(exist_ok=True)
        target.with_suffix(".sql").write_text(dump(folder, database_url), encoding="utf-8")
        target.with_suffix(".json").write_text(json.dumps(facts, indent=1) + "\n", encoding="utf-8")


def record_release(checkout, server_url, target):
    record(checkout, "", target / "sqlite")
    with scratch_database(server_url, f"test_release_{secrets.token_hex(6)}") as database_url:
        record(checkout, database_url, target / "mysql")
