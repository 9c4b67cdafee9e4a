"""The engine's promises, with real processes and real signals."""

from collections import Counter

import pytest
import requests

from tests.support.dsl import each, gate, node, post, script, tool, when, workflow
from tests.support.runs import RUNS
from tests.support.servers import Hang
from tests.system.remote import settled, until

ORDERS = [
    {"id": "a", "cents": 900},
    {"id": "b", "cents": 25_000},
    {"id": "c", "cents": 70_000},
    {"id": "d", "cents": 1_200},
    {"id": "e", "cents": 31_000},
]


def refunds(url):
    body = [
        script("amount", "return state.order.cents / 100"),
        node("reason", "llm", prompt="{{$.order.id}}", outputVar="reason"),
        when("large", "amount", "gt", 100, yes="ask", no="pay"),
        gate("ask", message="Refund {{$.amount}} for {{$.order.id}}?"),
        post(
            "pay", f"{url}/refunds", {"id": "{{$.order.id}}", "amount": "{{$.amount}}", "why": "{{$.reason}}"}
        ),
    ]
    return workflow(
        tool("orders", "http_get", {"url": f"{url}/orders"}),
        each("loop", body, itemsVar="orders.body", itemVar="order"),
        id="refunds",
    )


def decide(run, question, approved):
    assert [wait["message"] for wait in settled(run)["waits"]] == [question]
    run.resume({"hitl_approved": approved}).ok()


def calls(server):
    return [(request.method, request.path) for request in server.requests]


def test_a_run_killed_while_it_waits_and_while_it_runs_posts_each_approved_item_once(
    installation, partner, provider
):
    installation.add_model(provider)
    partner.on("GET", "/orders", ORDERS)
    partner.on("POST", "/refunds", {"refunded": True})
    provider.reply("why a", "why b", "why c", hang := Hang("lost"), "why d", "why e")
    run = installation.runs.start(refunds(partner.url))
    waiting = settled(run)
    assert waiting["status"] == "INTERRUPTED"

    installation.kill()
    installation.start()
    assert settled(run) == waiting
    decide(run, "Refund 250 for b?", approved=True)
    decide(run, "Refund 700 for c?", approved=False)

    hang.wait()
    committed = [step for step in run.steps if step["status"] != "RUNNING"]
    installation.caller_of(provider).kill()
    installation.start()
    decide(run, "Refund 310 for e?", approved=True)

    assert settled(run)["status"] == "SUCCEEDED"
    assert calls(partner) == [("GET", "/orders"), *[("POST", "/refunds")] * 4]
    assert [request.json for request in partner.requests[1:]] == [
        {"id": "a", "amount": 9, "why": "why a"},
        {"id": "b", "amount": 250, "why": "why b"},
        {"id": "d", "amount": 12, "why": "why d"},
        {"id": "e", "amount": 310, "why": "why e"},
    ]
    # Only the call that was in flight is made again.
    prompts = [request.json["messages"][-1]["content"] for request in provider.requests]
    assert prompts == [f"<data>{order}</data>" for order in "abcdde"]
    assert run.steps[: len(committed)] == committed
    ways = ["pay", "ask pay", "ask", "pay", "ask pay"]
    paths = [
        f"loop[{n}]/{step}" for n, way in enumerate(ways) for step in f"amount reason large {way}".split()
    ]
    assert Counter(run.trace) == Counter((path, "SUCCESS") for path in ["orders", "loop", *paths])


def test_a_post_in_flight_at_a_kill_is_not_repeated_and_a_person_is_asked(installation, partner):
    partner.on("POST", "/pay", hang := Hang(), {"paid": "twice"})
    run = installation.runs.start(
        workflow(
            post("pay", f"{partner.url}/pay", retry={"maxAttempts": 3, "backoffMs": 0}),
            script("after", "return 1"),
            id="payment",
        )
    )
    hang.wait()
    installation.caller_of(partner).kill()
    installation.start()

    execution = settled(run)
    assert execution["status"] == "INTERRUPTED"
    assert [(wait["kind"], wait["path"]) for wait in execution["waits"]] == [("in_doubt", "pay")]
    assert calls(partner) == [("POST", "/pay")]

    run.resume({"outcome": "happened"}).ok()
    assert settled(run)["status"] == "SUCCEEDED"
    assert run.trace == [("pay", "SUCCESS"), ("after", "SUCCESS")]
    assert calls(partner) == [("POST", "/pay")]


def quote_and_order(url, code):
    return workflow(
        tool("quote", "http_get", {"url": f"{url}/quote"}),
        post("order", f"{url}/order", "{{$.quote.body}}"),
        id=code,
    )


def test_a_worker_frozen_past_its_lease_is_replaced_and_its_late_result_is_refused(installation, partner):
    partner.on("GET", "/quote", hang := Hang({"price": "late"}), {"price": "fresh"})
    partner.on("POST", "/order", {"ordered": True})
    run = installation.runs.start(quote_and_order(partner.url, "frozen"))
    hang.wait()
    sleeper = installation.caller_of(partner)
    installation.freeze(sleeper)
    installation.start()
    finished, steps = settled(run), run.steps
    assert finished["status"] == "SUCCEEDED"

    hang.release()
    sleeper.thaw()
    # A clean exit shows that its driver has done all that it was going to do with the late answer.
    sleeper.terminate()
    assert sleeper.status() == 0
    assert "work in flight" not in sleeper.output

    assert (settled(run), run.steps) == (finished, steps)
    assert finished["state"]["quote"]["body"] == {"price": "fresh"}
    assert calls(partner) == [("GET", "/quote"), ("GET", "/quote"), ("POST", "/order")]
    assert partner.requests[-1].json == {"price": "fresh"}


def test_sigterm_hangs_up_on_a_stream_and_hands_the_run_on_without_waiting_out_its_lease(
    installation, partner
):
    for worker in installation.workers:
        worker.kill()
    # Longer than the test may take, so the run can only go on if the lease was given back.
    installation.start(AGENT_LEASE_SECONDS="3600")
    partner.on("GET", "/quote", hang := Hang({"price": 7}))
    partner.on("POST", "/order", {"ordered": True})
    run = installation.runs.start(quote_and_order(partner.url, "restarted"))
    hang.wait()

    processes = installation.running
    with installation.admin.stream("GET", RUNS + "execution/stream", id=run.id) as events:
        until(events, type="META")
        for process in processes:
            process.terminate()
        # A broken stream, not a finished one, so that its client knows to come back.
        with pytest.raises(requests.exceptions.ChunkedEncodingError):
            next(events)
    hang.release()
    for process in processes:
        assert process.status() == 0
        assert "work in flight" not in process.output
    assert calls(partner) == [("GET", "/quote")]

    installation.start()
    assert settled(run)["status"] == "SUCCEEDED"
    assert calls(partner) == [("GET", "/quote"), ("POST", "/order")]
    assert partner.requests[-1].json == {"price": 7}


def test_sigterm_hands_on_a_run_whose_step_outlasts_the_grace_period(installation, partner):
    for worker in installation.workers:
        worker.kill()
    installation.start(AGENT_LEASE_SECONDS="3600", AGENT_SHUTDOWN_SECONDS="0.2", AGENT_LOG_LEVEL="info")
    partner.on("GET", "/quote", hang := Hang(), {"price": 7})
    partner.on("POST", "/order", {"ordered": True})
    run = installation.runs.start(quote_and_order(partner.url, "abandoned"))
    hang.wait()

    leaver, workers = installation.caller_of(partner), installation.workers
    for worker in workers:
        worker.terminate()
    assert [worker.status() for worker in workers] == [0] * len(workers)
    assert f"INFO workflows.engine.driver execution={run.id}: Handed back" in leaver.output

    installation.start()
    assert settled(run)["status"] == "SUCCEEDED"
    assert calls(partner) == [("GET", "/quote"), ("GET", "/quote"), ("POST", "/order")]


def test_a_killed_workers_run_is_taken_back_long_before_its_lease_ends(installation, partner):
    installation.kill()
    installation.start(AGENT_LEASE_SECONDS="3600")
    partner.on("GET", "/quote", hang := Hang(), {"price": "fresh"})
    partner.on("POST", "/order", {"ordered": True})
    run = installation.runs.start(quote_and_order(partner.url, "taken_back"))
    hang.wait()

    installation.kill()
    installation.start()

    assert settled(run)["status"] == "SUCCEEDED"
    assert calls(partner) == [("GET", "/quote"), ("GET", "/quote"), ("POST", "/order")]
