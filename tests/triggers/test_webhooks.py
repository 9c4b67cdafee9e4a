import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from agent_platform.tenancy.models import AgentConfig
from tests.support.dsl import boom, gate, pause, script, when
from tests.support.runs import Runs, at_once, meanwhile, work
from tests.support.worker import eventually
from tests.triggers.support import FORM, TOKEN, deliver, hook, row, run_of, set_active, started
from workflows.api import webhooks


def test_a_delivery_starts_a_run_as_the_publisher_and_a_run_by_hand_still_works(
    runs, theirs, publisher, owner
):
    theirs.publish(hook(script("total", "return state.order.n * 2"), inputVar="order"))

    delivered = run_of(runs, deliver({"n": 21}))
    by_hand = runs.run("job", order={"n": 1})

    assert (delivered.status, delivered.state["total"], delivered.userId) == ("SUCCEEDED", 42, publisher.pk)
    assert (by_hand.state["total"], by_hand.userId) == (2, owner.pk)
    assert [(each.headless, each.trigger_depth) for each in started()] == [(True, 1), (False, 0)]


def test_an_unknown_path_and_a_bad_signature_get_the_same_answer_whoever_is_logged_in(runs, owner, client):
    runs.publish(hook())
    runs.draft(hook(id="unpublished", path="draft"))
    client.force_login(owner)

    replies = [deliver(path=path) for path in ("nowhere", "Orders", "orders%20", "draft", "a/b", "%00名")]
    replies += [deliver(headers={"X-Webhook-Token": "wrong"}), runs.client.post("/agent/webhook/orders")]

    assert {(reply.status, reply.response.content) for reply in replies} == {
        (401, client.post("/agent/webhook/orders").content)
    }
    assert runs.client.get("/agent/webhook/orders").status == 405
    assert started() == []
    assert deliver(path="orders/", headers=TOKEN | {"Authorization": "Bearer theirs"}).status == 202


def test_a_body_becomes_the_payload_according_to_what_it_is(runs):
    runs.publish(hook())
    upload = encode_multipart(BOUNDARY, {"to": "名", "file": SimpleUploadedFile("a.txt", b"hi")})
    file = {"filename": "a.txt", "contentType": "text/plain", "base64": "aGk="}
    odd = {"n": 2**70, "text": "\0😀\ud800"}

    for body, media_type, payload in [
        (json.dumps(odd).encode(), "application/vnd.api+json", odd),
        (b"\xef\xbb\xbf[1]", "text/plain", [1]),
        (b'{"a": "b=c"}', FORM, {"a": "b=c"}),
        (b"a=1&b=%E5%90%8D+x&a=2&c=", FORM, {"a": ["1", "2"], "b": "名 x", "c": ""}),
        (upload, MULTIPART_CONTENT, {"to": "名", "file": file}),
        (b"{broken", "text/plain", {"raw": "{broken"}),
        (b"caf\xe9", "text/plain; charset=latin-1", {"raw": "café"}),
        (b"", "application/json", {}),
    ]:
        assert run_of(runs, deliver(body, media_type=media_type)).state == {"input": payload}


def test_a_body_that_cannot_be_taken_whole_is_refused_and_stays_out_of_the_log(runs, settings, caplog):
    runs.publish(hook())
    caplog.set_level("DEBUG")
    settings.AGENT_MAX_WEBHOOK_BYTES = 1000

    for body, media_type, status, words in [
        (b'{"private": ', "Application/JSON; charset=utf-8", 400, "line 1, column 13"),
        (b"[" * 70 + b"]" * 70, "text/plain", 400, "64 levels"),
        (b"private\xff", "application/octet-stream", 400, "not utf-8 text"),
        (b"private=%ff", FORM, 400, "not utf-8 text"),
        (b"private", "text/plain; charset=hex", 400, "not hex text"),
        (b"private", "multipart/form-data", 400, "boundary"),
        (b"private", MULTIPART_CONTENT, 400, "boundary"),
        (b"private".ljust(1001), "text/plain", 413, "1,000 bytes"),
    ]:
        reply = deliver(body, media_type=media_type)
        assert (reply.status, words in reply.msg) == (status, True), reply

    assert started() == []
    assert "private" not in caplog.text
    assert deliver(b"x" * 1000, media_type="text/plain").status == 202


def test_ten_simultaneous_posts_with_one_delivery_id_give_one_execution(runs):
    runs.publish(hook())

    replies = at_once(*[lambda: deliver({}, TOKEN | {"Idempotency-Key": "d1"})] * 10)

    [execution] = started()
    assert [(reply.status, reply.data["executionId"]) for reply in replies] == [(202, execution.pk)] * 10


def test_a_delivery_id_is_exact_belongs_to_its_workflow_and_outlasts_a_new_version(runs, api, outsider):
    runs.publish(hook())
    Runs(api(outsider)).publish(hook(path="other"))

    def execution(header, value, **more):
        return deliver({}, TOKEN | {header: value}, **more).data["executionId"]

    first = execution("X-GitHub-Delivery", "abc")
    runs.publish(hook())

    assert execution("X-GitHub-Delivery", "abc") == execution("webhook-id", "abc") == first
    assert len({first, execution("webhook-id", "ABC"), execution("webhook-id", "abc", path="other")}) == 3
    assert execution("Idempotency-Key", "") != execution("Idempotency-Key", "")


def test_a_filter_sees_the_body_and_the_headers_which_come_without_credentials(runs):
    conditions = [
        {"var": 'headers["x-event"]', "op": "eq", "value": "issues"},
        {"var": "input.size", "op": "gt", "value": 3},
    ]
    runs.publish(hook(headersVar="headers", filter=conditions))
    credentials = {"Authorization": "Basic x", "Cookie": "a=b", "X-Api-Key": "k", "Stripe-Signature": "s"}
    headers = TOKEN | credentials | {"X-Event": "issues"}

    assert "filter[0]" in deliver({"size": 9}, headers | {"X-Event": "ping"}).ok()["reason"]
    assert deliver({"size": 3}, headers).ok()["executionId"] is None
    assert "missing" in deliver({}, headers).ok()["reason"]
    assert started() == []

    seen = run_of(runs, deliver({"size": 4}, headers)).state["headers"]
    assert seen == {"content-length": "11", "content-type": "application/json", "x-event": "issues"}


def test_a_delivery_that_is_skipped_is_not_acknowledged_and_can_be_sent_again(theirs, publisher, skips):
    definition_id = theirs.publish(hook(variables=[{"key": "input", "type": "object"}]))
    headers = TOKEN | {"Idempotency-Key": "d1"}
    switch = AgentConfig.rows.of(publisher.tenant_id)

    refused = deliver([1], headers)
    set_active(publisher, False)
    nobody = deliver({}, headers)
    set_active(publisher, True)
    switch.update(enabled=False)
    off = deliver({}, headers)

    assert (refused.status, refused.error) == (400, "WORKFLOW_INPUT_INVALID")
    assert (nobody.status, nobody.error) == (off.status, off.error) == (503, "WORKFLOW_TRIGGER_SKIPPED")
    for reason, words in zip(skips, ["type object", "publisher", "switched off"], strict=True):
        assert words in reason
    assert row(definition_id).trigger_skip_reason == skips[-1]
    assert started() == []

    switch.update(enabled=True)
    assert deliver({}, headers).status == 202


def test_the_route_is_in_the_openapi_document_as_open(runs):
    operation = runs.client.get("/agent/schema").envelope["paths"]["/agent/webhook/{path}"]["post"]

    assert operation["security"] == [{}]
    assert operation["responses"].keys() == {"200", "202", "default"}


# respondVar


def answered(body, headers=TOKEN):
    """The reply, with this thread as the worker."""
    before = len(started())
    with meanwhile(lambda: deliver(body, headers)) as outcome:
        eventually(lambda: len(started()) > before)
        eventually(lambda: work() or outcome)
    return outcome[0]


def test_the_variable_is_the_body_also_after_a_short_wait_and_for_a_repeated_delivery(runs):
    runs.publish(hook(pause("nap", 0.05), script("reply", "return state.input.say"), respondVar="reply"))
    headers = TOKEN | {"Idempotency-Key": "d1"}

    first, again = answered({"say": {"名": [1]}}, headers), deliver({}, headers)

    assert (first.status, first.envelope) == (again.status, again.envelope) == (200, {"名": [1]})
    assert first.response["X-Execution-Id"] == str(started()[0].pk)
    assert answered({"say": None}).response.content == b"null"


@pytest.mark.parametrize(
    ("first", "status", "ending"),
    [
        (boom("fail"), 424, "FAILED"),
        (gate("ask", assignees=["owner"]), 202, "INTERRUPTED"),
        (when("go", "input.go", yes="reply", no="END"), 202, "SUCCEEDED"),
    ],
)
def test_a_run_that_gives_no_answer_is_named_with_its_status(runs, monkeypatch, first, status, ending):
    monkeypatch.setattr(webhooks, "RESPOND_SECONDS", 3600)
    runs.publish(hook(first, script("reply", "return 1"), respondVar="reply"))

    reply = answered({})

    assert (reply.status, reply.data) == (status, {"executionId": started()[0].pk, "status": ending})
    assert "boom" not in reply.msg


def test_a_run_that_takes_too_long_is_accepted_and_goes_on(runs, monkeypatch):
    monkeypatch.setattr(webhooks, "RESPOND_SECONDS", 0.05)
    runs.publish(hook(respondVar="one"))

    run = run_of(runs, deliver())
    work()

    assert run.status == "SUCCEEDED"
