"""A database that a release wrote opens whole, and its runs finish. `record.py` adds a release."""

import json
from pathlib import Path

import pytest
import requests
from django.db import connection

from tests.support.installation import PASSWORD, empty_installation
from tests.support.runs import RUNS, Run
from tests.support.servers import Server
from tests.support.worker import eventually
from tests.system.remote import Remote, log_in, settled
from tests.upgrade import stored

RELEASES = sorted(Path(__file__).parent.glob("version_*"))


@pytest.mark.backend
def test_each_releases_database_opens_whole_and_its_runs_finish(tmp_path):
    assert RELEASES
    # In one test, because the partner's port can have only one listener at a time.
    for release in RELEASES:
        recorded = release / connection.vendor
        (folder := tmp_path / release.name).mkdir()
        with empty_installation(folder, **stored.SETTINGS) as installation:
            installation.load(recorded.with_suffix(".sql").read_text(encoding="utf-8"))
            installation.migrate()
            installation.start()
            upgraded = Upgraded(installation, json.loads(recorded.with_suffix(".json").read_bytes()))
            upgraded.check_that_all_reads_as_it_did()
            upgraded.check_that_every_page_opens()
            upgraded.finish_the_runs()
            upgraded.check_the_webhook_and_the_document()
            assert [each.output for each in installation.processes if "Traceback" in each.output] == []


class Upgraded:
    def __init__(self, installation, recorded):
        self.url, self.recorded = installation.url, recorded
        self.admin, self.manager = (
            Remote(lambda: self.url, recorded["tokens"][name]) for name in ("admin", "manager")
        )
        self.runs = {code: Run(self.admin, facts["id"]) for code, facts in recorded["runs"].items()}

    def check_that_all_reads_as_it_did(self):
        assert {code: stored.run_facts(run) for code, run in self.runs.items()} == self.recorded["runs"]
        for now, then in zip(stored.rows(self.admin), self.recorded["rows"], strict=True):
            assert now.items() >= then.items()

    def check_that_every_page_opens(self):
        """The cards on these pages are drawn from manifests and receipts that the release stored."""
        session = log_in(self.url, "acme-admin", PASSWORD)
        pages = ["/", "/inbox/", "/forms/purchases", "/admin/"]
        for run in self.runs.values():
            pages += [f"/admin/workflows/execution/{run.id}/change/", f"/runs/{run.id}"]
            pages += [
                f"/inbox/wait/{wait['id']}/" for wait in run.waits if wait["kind"] in ("confirm", "in_doubt")
            ]
            self.admin.get(RUNS + "execution/receipt", id=run.id).ok()
        for page in pages:
            reply = requests.get(self.url + page, headers=session, allow_redirects=False, timeout=60)
            assert (page, reply.status_code) == (page, 200)

    def finish_the_runs(self):
        runs = self.runs
        with Server(port=stored.PARTNER_PORT) as partner:
            partner.on("POST", "/pay", {"paid": True})
            for question in "Pay second?", "Pay third?":
                assert [wait["message"] for wait in settled(runs["loop"])["waits"]] == [question]
                runs["loop"].resume({"hitl_approved": True}).ok()
            settled(runs["loop"])
            self.admin.post(RUNS + "retry", {"executionId": runs["failed"].id}).ok()
            self.admin.post(RUNS + "event", {"eventKey": "delivered", "payload": {"status": "approved"}}).ok()
            runs["in_doubt"].resume({"outcome": "happened"}).ok()
            runs["undo"].resume({"hitl_approved": True}).ok()
            for _step in "Manager", "Finance":
                [task] = self.manager.get("/agent/approval/todo").ok()["list"]
                self.manager.post("/agent/approval/decide", {"id": task["id"], "approved": True}).ok()
            endings = {code: settled(run)["status"] for code, run in runs.items()}

        assert endings == dict.fromkeys(runs, "SUCCEEDED") | {"undo": "COMPENSATED"}
        # Neither the payment that was made nor the one in doubt is repeated, and the secret still decrypts.
        sent = [(request.json["item"], request.headers["Authorization"]) for request in partner.requests]
        assert sent == [(item, f"Bearer {stored.SECRET}") for item in ("second", "third", "retried")]
        added = ["first", "second", "third", "retried", "doubted", "approved in a sub-workflow"]
        expected = [(row["item"], row.get("status", "new")) for row in stored.ROWS]
        expected += [("awaited", "approved"), *((item, "new") for item in added)]
        assert sorted((row["item"], row["status"]) for row in stored.rows(self.admin)) == sorted(expected)

    def check_the_webhook_and_the_document(self):
        headers = {"X-Webhook-Token": stored.WEBHOOK_TOKEN}
        reply = requests.post(
            f"{self.url}/agent/webhook/orders", json={"item": "a"}, headers=headers, timeout=60
        )
        assert settled(Run(self.admin, reply.json()["data"]["executionId"]))["status"] == "SUCCEEDED"

        [base] = [
            each
            for each in self.admin.get("/agent/knowledge/page").ok()["list"]
            if each["name"] == "Handbook"
        ]
        query = {"id": base["id"], "query": "holiday"}
        eventually(lambda: self.admin.post("/agent/knowledge/search", query).ok()["list"], 60)
        [passage] = self.admin.post("/agent/knowledge/search", query).ok()["list"]
        assert "28 days of holiday" in passage["text"]
