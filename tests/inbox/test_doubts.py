"""The card of a step in doubt shows what was sent, and offers only what can still happen."""

import pytest

from agent_platform.tenancy.models import User
from tests.engine.test_promises import crash_before, crashed
from tests.support.dsl import boom, echo, gate, parallel, post, tool, workflow
from tests.support.runs import work
from tests.support.servers import Reset

__all__ = ["crash_before", "crashed"]

KEY = "sk-live-0123456789"


@pytest.fixture
def paying(partner):
    partner.on("POST", "/pay", Reset())

    def step(**body):
        call = {"method": "POST", "url": f"{partner.url}/pay?key={KEY}", "json": {"amount": 1250, **body}}
        return tool("pay", "http_request", call | {"headers": {"Authorization": f"Bearer {KEY}"}})

    return step


def card(run):
    return f"/inbox/wait/{run.wait_at()['id']}/"


def test_the_card_shows_all_that_was_sent_but_its_credentials(runs, paying, visit, owner, tenant):
    run = runs.run(workflow(paying(letter="Dear supplier. " * 200 + "Regards", password="hunter2")))
    page = visit(owner).get("/inbox/").text
    assert all(
        text in page for text in ("What was sent", "JSON body", "POST", "/pay", "1250", "Regards", "[secret]")
    )
    assert (KEY in page, "hunter2" in page) == (False, False)

    operator = User.objects.create_user("operator", tenant=tenant, permissions=["agent:workflow:cancel"])
    page = visit(operator).get(card(run)).text
    assert ("Send a web request" in page, "1250" in page) == (True, False)


def test_the_card_shows_what_a_lost_worker_sent(crashed, crash_before, partner, visit, owner):
    partner.on("POST", "/pay", {"ok": True})
    crash_before("pay")
    run = crashed(workflow(post("pay", partner.url + "/pay", {"amount": 1250})))
    assert all(text in visit(owner).get(card(run)).text for text in ("Send a web request", "1250"))


@pytest.mark.parametrize("memo", ["Short", "Long. " * 500])
def test_the_card_of_an_undo_shows_what_the_undo_sent(runs, partner, visit, owner, memo):
    partner.on("POST", "/refund", Reset())
    call = {"method": "POST", "url": partner.url + "/refund", "json": {"amount": 1250, "memo": memo}}
    charge = echo("charge", compensation={"compensate_ref": "http_request", "before_image": call})
    run = runs.run(workflow(charge, boom("bad"), recovery="compensate"))

    assert "Undo waiting" in visit(owner).get("/").text
    assert all(text in visit(owner).get(card(run)).text for text in ("1250", 'value="repeat"'))


def test_the_explanation_is_in_the_readers_language(runs, paying, visit, owner):
    run = runs.run(workflow(paying()))
    assert "It is not known" in run.wait_at()["message"]
    for address in "/", card(run):
        assert "It is not known" not in visit(owner).get(address, headers={"Accept-Language": "zh-CN"}).text


def test_a_cancelled_run_sends_nothing_again_and_does_not_say_that_it_did(
    runs, paying, partner, visit, owner
):
    run, browser = runs.run(workflow(paying())), visit(owner)
    address = card(run)
    assert 'value="repeat"' in browser.get(address).text
    run.cancel()

    assert "Cancelled, in doubt" in browser.get("/").text
    assert 'value="repeat"' not in browser.get(address).text
    assert run.resume({"outcome": "repeat"}).status == 400
    assert "nothing is sent again" in browser.post(address, {"decision": "repeat"}).text
    browser.post(address, {"decision": "failed"})
    work()
    assert (run.status, len(partner.requests)) == ("CANCELLED", 1)
    assert "It did not happen" in browser.get(address).text


def test_a_repeat_that_a_cancel_overtakes_is_recorded_as_not_sent(runs, paying, partner, visit, owner):
    run, browser = runs.run(workflow(paying())), visit(owner)
    address = card(run)
    run.resume({"outcome": "repeat"}).ok()
    assert "To be sent again" in browser.get(address).text
    run.cancel()

    assert (run.status, len(partner.requests)) == ("CANCELLED", 1)
    assert "Not sent again" in browser.get(address).text
    assert not any((step["answer"] or {}).get("sentAgain") for step in run.steps)


def test_a_repeat_that_is_sent_is_recorded_so(runs, partner, visit, owner):
    partner.on("POST", "/pay", Reset(), {"ok": True})
    run = runs.run(workflow(post("pay", partner.url + "/pay")))
    address = card(run)
    assert run.answer({"outcome": "repeat"}).steps[0]["answer"]["sentAgain"] is True
    assert "Sent again" in visit(owner).get(address).text


def test_nothing_is_sent_again_once_another_branch_has_failed(runs, paying):
    run = runs.run(workflow(parallel("fan", [paying()], [gate("ask"), boom("bad")]))).approve("fan[1]/ask")
    assert "Another step has failed" in str(run.resume({"outcome": "repeat"}))
    assert run.answer({"outcome": "happened"}).status == "FAILED"
