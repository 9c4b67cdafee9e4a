"""A backup that is taken under load is restored after a SIGKILL, with real processes."""

import threading
from collections import Counter

import pytest
import requests
from django.db import connection

from tests.support.dsl import each, note, post, script, workflow
from tests.support.installation import empty_installation
from tests.support.runs import meanwhile
from tests.support.worker import eventually
from tests.system.remote import settled

RUNS, ITEMS = 4, 2000


class Bank:
    """A partner that stops answering while `is_open` is clear."""

    def __init__(self, partner):
        self.partner, self.is_open = partner, threading.Event()
        partner.on("POST", "/pay", lambda request: {"paid": self.is_open.wait(60)})

    @property
    def payments(self):
        return Counter(request.json["ref"] for request in self.partner.requests)


def payroll(url):
    reference = "{{$.batch}}/{{$.item}}"
    body = [note("book", reference), post("pay", f"{url}/pay", {"ref": reference})]
    items = script("items", f"return [...Array({ITEMS}).keys()]")
    return workflow(items, each("loop", body, itemsVar="items", itemVar="item"), inputs="batch")


@pytest.mark.backend
def test_a_backup_under_load_restores_whole_after_a_kill_and_repeats_no_payment(tmp_path, partner):
    bank = Bank(partner)
    with empty_installation(tmp_path) as installation:
        installation.set_up()
        installation.start()
        installation.runs.publish(payroll(partner.url))
        runs = {batch: installation.runs.start("job", batch=batch) for batch in range(RUNS)}
        eventually(lambda: len(bank.payments) == RUNS, 60)

        # The bank lets payments through at a pace at which they outlast the backup.
        backed_up = threading.Event()

        def trickle():
            while not backed_up.wait(0.05):
                bank.is_open.set()
                bank.is_open.clear()

        with meanwhile(trickle):
            try:
                installation.command("backup safe.zip")
            finally:
                backed_up.set()
        at_backup = len(bank.payments)
        bank.is_open.set()
        eventually(lambda: len(bank.payments) > at_backup + 3 * RUNS, 60)
        bank.is_open.clear()
        # A MySQL server's users are seen from another machine too.
        elsewhere = {} if connection.vendor == "sqlite" else {"AGENT_DATA_DIR": str(tmp_path / "elsewhere")}
        assert "in use" in installation.refusal("restore safe.zip --yes", **elsewhere)
        installation.kill()
        bank.is_open.set()

        assert f"unfinished runs: {RUNS}\n" in installation.command("restore safe.zip --yes")
        at_kill = bank.payments
        installation.start()
        assert [settled(run)["status"] for run in runs.values()] == ["INTERRUPTED"] * RUNS
        assert bank.payments == at_kill

        # A person looks each payment up at the bank, up to the first that it doesn't know.
        recognised, last = 0, {}
        for batch, run in runs.items():
            while True:
                [wait] = settled(run)["waits"]
                last[batch] = int(wait["path"].removeprefix("loop[").removesuffix("]/pay"))
                if f"{batch}/{last[batch]}" not in at_kill:
                    break
                recognised += 1
                run.resume({"outcome": "happened"}).ok()
            run.resume({"outcome": "repeat"}).ok()
            assert settled(run)["waits"][0]["kind"] == "in_doubt"

        assert recognised > RUNS, "Some run must have made several payments after the backup."
        paid = Counter(f"{batch}/{item}" for batch in runs for item in range(last[batch] + 1))
        assert bank.payments == paid
        booked = Counter(text for [text] in installation.sql("SELECT text FROM plugin_note"))
        assert booked == paid + Counter(f"{batch}/{last[batch] + 1}" for batch in runs)

        fresh = installation.runs.start(workflow(post("pay", f"{partner.url}/pay", {"ref": "new"}), id="new"))
        assert settled(fresh)["status"] == "SUCCEEDED"
        eventually(lambda: requests.get(installation.url + "/readyz", timeout=30).ok)
        assert [each.output for each in installation.processes if "Traceback" in each.output] == []
