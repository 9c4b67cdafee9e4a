"""50 HTTPS GETs in one run on a real server, beside a bare keep-alive client that makes the same 50."""

import ssl
from time import process_time

import httpx2
from django.conf import settings

from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.tokens import issue_token
from benchmarks import mock_server, server, targets
from tests.support.certificates import Authority
from workflows.models import Execution

WARM_UP_ROUNDS = 3
ROUNDS = 30
GETS = 50


def measure(rounds: int) -> None:
    user = create_tenant("https", None)
    identity, token = user.identity(), issue_token(user)
    authority = Authority(settings.AGENT_DATA_DIR / "authority")
    tls = ssl.create_default_context(cafile=authority.file)

    def run_cpu() -> float:
        before = serving.cpu_seconds()
        started = serving.api("workflow/run", token, {"code": "gets"})
        run = Execution.rows.of(identity.tenant_id).filter(pk=started["id"])
        server.await_rest(run)
        spent = serving.cpu_seconds() - before
        status, state = run.values_list("status", "variable_snapshot").get()
        assert (status, state["reply"]["body"]) == ("SUCCEEDED", mock_server.BODY)
        return spent

    def client_cpu() -> float:
        before = process_time()
        with httpx2.Client(verify=tls, trust_env=False) as client:
            assert [client.get(url).json() for _get in range(GETS)] == [mock_server.BODY] * GETS
        return process_time() - before

    def hang_up() -> int:
        return int(httpx2.get(partner + mock_server.HANG_UP, verify=tls, trust_env=False).text)

    ours, bare, connections = [], [], []
    with (
        mock_server.running(authority.server) as partner,
        server.running(SSL_CERT_FILE=str(authority.file)) as serving,
    ):
        url = f"{partner}/0/"
        server.publish(identity, "gets", [server.get(f"get{number}", url) for number in range(GETS)])
        for _round in range(WARM_UP_ROUNDS + rounds):
            ours.append(run_cpu())
            connections.append(hang_up())
            bare.append(client_cpu())
            assert hang_up() == 1
    # Means, because the system counts another process's CPU in ticks of 10 ms.
    our_ms, bare_ms = (sum(each[-rounds:]) * 1000 / rounds for each in (ours, bare))
    print(f"  Means of {rounds} rounds.")
    targets.at_most("connections for a run, at most", max(connections), 1, "")
    note = f"{our_ms:.1f} ms against {bare_ms:.1f}"
    targets.at_most("the run's CPU over the client's", our_ms / bare_ms, 3, "x", note)
