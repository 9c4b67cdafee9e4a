"""A server whose writes really fail, as the system limits the size of its files."""

import resource
import time
from contextlib import contextmanager

import pytest
import requests

from tests.support.dsl import post, script, workflow
from tests.support.installation import LEASE_SECONDS
from tests.support.runs import RUNS
from tests.support.servers import Hang
from tests.support.worker import eventually
from tests.system.remote import settled

pytestmark = [
    pytest.mark.sqlite_only,
    pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux can limit another process"),
]


@contextmanager
def no_room(process):
    """Leave room for a short log, and none for a page of SQLite's."""
    usual = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (4096, usual[1]))
    try:
        yield
    finally:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, usual)


def test_a_full_disk_refuses_requests_clearly_and_loses_no_result(installation, partner):
    installation.kill()  # For an empty log.
    installation.start()
    [server] = installation.workers
    partner.on("POST", "/pay", finished := Hang({"paid": 1}), slow := Hang({"paid": 2}))
    paying = workflow(post("pay", f"{partner.url}/pay"), script("after", "return 1"), id="full_disk")
    first = installation.runs.start(paying)
    finished.wait()
    second = installation.runs.start("full_disk")
    slow.wait()

    with no_room(server):
        finished.release()
        small = installation.admin.post(RUNS + "event", {"eventKey": "key"})
        spooled = installation.admin.post(RUNS + "event", {"eventKey": "key", "payload": "x" * 3_000_000})
        assert requests.get(installation.url + "/healthz", timeout=30).status_code == 503
        time.sleep(LEASE_SECONDS + 0.5)
    time.sleep(1)  # In which nobody may take the run whose call is still under way.
    slow.release()

    assert [(reply.status, reply.error) for reply in (small, spooled)] == [(503, "DISK_FULL")] * 2
    for run, paid in (first, 1), (second, 2):
        assert (settled(run)["status"], run.state["pay"]["body"]) == ("SUCCEEDED", {"paid": paid})
    assert (len(partner.requests), server.output.count("The disk is full")) == (2, 1)
    eventually(lambda: installation.admin.post(RUNS + "event", {"eventKey": "key"}).status == 200)
    installation.kill()  # It would report the full disk to the next test for a few seconds.
