import pytest
from django.conf import settings

from tests.support.runs import RUNS, Run
from tests.support.servers import Answer
from workflows import demo

EXAMPLES = demo.examples()


@pytest.fixture
def runs(runs, owner):
    demo.install_examples(owner.identity())
    return runs


def test_every_example_is_named_for_its_code_and_has_no_findings(runs, model):
    assert len(EXAMPLES) == 11
    for code, dsl in EXAMPLES.items():
        report = runs.validate(dsl)
        # The demo has run the one that creates things, so their names are taken.
        warnings = [each for each in report["warnings"] if (code, each["rule"]) != (demo.SET_UP, "V5")]
        assert (dsl["id"], report["errors"], warnings) == (code, [], [])


def test_imported_purchases_are_shown_first_and_undone_together(runs, use):
    run = runs.run("import_purchases")
    shown = [
        change["detail"]["after"]["item"]
        for change in run.wait_at()["manifest"]["changes"]
        if not change["undoes"]
    ]
    assert (shown, len(run.approve().state["ids"])) == (["Desk lamp", "Monitor"], 2)
    run = runs.run("import_purchases", purchases=[{"item": "Chair", "price": 80}, {"item": "Priceless"}])
    assert (run.approve().status, use("form_data_page", code="purchases")["total"]) == ("COMPENSATED", 2)


def test_a_failed_import_is_explained(runs):
    failed = runs.run(
        "import_purchases", purchases=[{"item": "Chair", "price": 80}, {"item": "Free"}]
    ).approve()
    [row] = runs.client.get(RUNS + "execution/page", workflowCode="explain_failure").ok()["list"]
    report = Run(runs.client, row["id"]).state["report"]
    assert failed.errorMsg in report and report.endswith(
        f"It was undone: {settings.AGENT_PUBLIC_URL}/runs/{failed.id}"
    )


def test_a_price_is_corrected_once_its_old_value_has_been_seen(runs, use):
    row = use("form_data_create", code="purchases", data={"item": "Chair", "price": 80})["id"]
    run = runs.run("correct_price", row=row, price=75)
    assert run.wait_at()["manifest"]["changes"][0]["detail"]["before"] == {"price": "80.00"}
    second = runs.run("correct_price", row=row, price=70)
    assert second.queue["behind"] == [run.id]
    run.approve()
    assert use("form_data_get", code="purchases", pk=row)["price"] == "75.00"
    assert second.wait_at()["manifest"]["changes"][0]["detail"]["before"] == {"price": "75.00"}


def test_a_claim_needs_approval_only_above_the_limit(runs):
    assert runs.run("approve_expense", receipts=[{"amount": 0.1}, {"amount": 0.2}]).state["amount"] == 0.3
    assert runs.run("approve_expense", limit=240).state["result"] == "Approved for 240.00"
    assert "result" not in runs.run("approve_expense").reject().state
    edited = runs.run("approve_expense").answer({"hitl_approved": True, "amount": 200})
    assert edited.state["result"] == "Approved for 200.00"


def test_triage_posts_routine_orders_and_those_that_are_approved(runs, partner, provider, model):
    orders = [
        {"id": number, "customer": "Shop", "amount": amount, "note": text}
        for number, (amount, text) in enumerate([(20, ""), (900, ""), (30, "urgent"), (40, "")])
    ]
    partner.on("GET", "/orders", orders)
    partner.on("POST", "/accepted", {})
    provider.reply(lambda request: "REVIEW: rushed" if b"urgent" in request.body else "ROUTINE")
    run = runs.run("triage_orders", source_url=partner.url + "/orders", target_url=partner.url + "/accepted")
    assert "for 900" in run.wait_at()["message"]
    assert "rushed" in run.approve().wait_at()["message"]
    assert (run.reject().status, run.state["posted"]) == ("SUCCEEDED", [0, 1, None, 3])
    assert [request.json for request in partner.requests[1:]] == [orders[0], orders[1], orders[3]]


def test_an_order_ships_when_it_is_paid_and_else_lapses(runs, later):
    paid, unpaid = (runs.run("ship_order", order_id=name, kilograms=1.2) for name in ("A1", "A2"))
    runs.send("paid:A1", {"by": "card"})
    later(days=3, seconds=1)
    assert paid.state["label"] == {"order": "A1", "postage": 7, "payment": {"by": "card"}}
    assert (unpaid.status, "label" in unpaid.state) == ("SUCCEEDED", False)


def test_a_job_is_polled_until_it_is_done_or_cannot_be_read(runs, partner, later):
    partner.on("GET", "/job", {"status": "running"}, {"status": "done"}, Answer(status=404))
    run = runs.run("poll_job", status_url=partner.url + "/job")
    later(seconds=31)
    assert (run.state["outcome"], len(partner.requests)) == ("done", 2)
    assert runs.run("poll_job", status_url=partner.url + "/job").state["outcome"].startswith("unreachable")
