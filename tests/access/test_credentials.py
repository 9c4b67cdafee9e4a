"""Credentials that are typed into a step, or fetched and sent on, are masked for everyone."""

import pytest

from agent_platform.guards import credentials
from tests.access.test_asked_only import showing
from tests.access.visits import Visit, Visitor
from tests.support.dsl import boom, gate, note, script, tool, workflow
from tests.support.runs import RUNS
from tests.support.servers import Answer

KEY = "sk-typed-0123456789"


def send(url, **args):
    return tool("load", "http_request", {"method": "POST", "url": url, **args})


@pytest.mark.parametrize("padding", [0, 3000], ids=["short", "cut"])
def test_a_typed_key_is_sent_and_shown_nowhere(runs, owner, partner, padding):
    partner.on("POST", "/in", {})
    request = send(
        f"{partner.url}/in?page=2&api_key={KEY}",
        query={"key": KEY},
        headers={"X-Api-Key": KEY, "Authorization": f"Bearer {KEY}", "Accept": "text/csv"},
        json={"users": [{"password": KEY}], "padding": "x" * padding},
    )
    run = runs.run(workflow(gate("ask"), request))
    assert showing(KEY, owner, run) == []
    run.approve()

    assert partner.requests[0].json["users"] == [{"password": KEY}]
    assert showing(KEY, owner, run) == []
    whole = runs.client.get(RUNS + "node-trace/input", executionId=run.id, id=run.step("load")["id"]).ok()
    assert whole["input"]["headers"] == {
        "X-Api-Key": "[secret]",
        "Authorization": "[secret]",
        "Accept": "text/csv",
    }
    assert whole["input"]["url"].endswith("?page=2&api_key=[secret]")


def test_a_key_that_a_refusal_quotes_is_masked_in_the_error(runs, owner, partner):
    partner.on("POST", "/in", Answer(status=401, body=f"The key {KEY} is wrong."))
    run = runs.run(workflow(send(f"{partner.url}/in", headers={"Authorization": f"Token {KEY}"})))

    assert "The key [secret] is wrong" in run.errorMsg
    assert showing(KEY, owner, run) == []


@pytest.mark.parametrize("status", [401, 502], ids=["notice", "doubt"])
@pytest.mark.parametrize(
    "typed",
    [{"headers": {"X-Api-Key": KEY}}, {"query": {"key": KEY}}, {"json": {"password": KEY}}],
    ids=["header", "query", "body"],
)
def test_a_quoted_key_reaches_neither_a_notice_nor_a_doubts_question(runs, owner, partner, status, typed):
    # The excerpt of the reply ends in the middle of the second quotation.
    partner.on("POST", "/in", Answer(status=status, body=f"Wrong: {KEY}".ljust(490, ".") + KEY))
    undo = {
        "compensate_ref": "http_request",
        "before_image": {"method": "POST", "url": partner.url + "/in", **typed},
    }
    run = runs.run(workflow(note("row", compensation=undo), boom("fail"), recovery="compensate"))

    assert "/inbox/" in " ".join(showing("Wrong: [secret]", owner, run))
    assert showing(KEY[:8], owner, run) == []


def test_a_long_list_of_passwords_is_masked_whole_without_a_search_for_each():
    accounts = [{"password": f"{KEY}-{number}"} for number in range(5000)]

    assert (KEY in str(credentials.masked(accounts)), len(credentials.found_in(accounts))) == (False, 100)


def test_a_fetched_token_that_is_sent_on_is_masked_in_every_step_and_stays_in_the_state(runs, partner):
    partner.on("GET", "/login", {"ticket": KEY, "key": "order-1234"})
    partner.on("POST", "/in", {})
    steps = (
        tool("login", "http_get", {"url": partner.url + "/login"}),
        script("pick", "return state.login.body.ticket"),
    )
    run = runs.run(workflow(*steps, send(partner.url + "/in", headers={"X-Session": "{{pick}}"})))

    assert run.step("login")["output"]["login"]["body"] == {"ticket": "[secret]", "key": "order-1234"}
    assert (KEY in str(run.steps), run.state["pick"]) == (False, KEY)


def test_a_trial_masks_a_typed_key_too(owner, partner):
    dsl = workflow(send(partner.url, headers={"X-Api-Key": KEY}, json={"client_secret": KEY}))
    trial = Visitor(owner).send(Visit("POST", "/agent/workflow-def/sandbox-stream", body={"dsl": dsl})).text

    assert ("X-Api-Key" in trial, KEY in trial) == (True, False)


@pytest.mark.parametrize(
    "value",
    [
        {"body": f"grant_type=password&client_secret={KEY}"},
        {"body": f"password={KEY}"},
        {"body": f'{{"user": "a", "apiKey": "{KEY}"}}'},
        {"body": f'{{"callback": "https://a.example/?token={KEY}"}}'},
        {"url": f"https://user:{KEY}@a.example/"},
        {"headers": {"X-Custom": f"Bearer {KEY}"}},
        {"params": {"sig": [KEY]}},
        {"$cut": True, "preview": f'{{"query":{{"key":"{KEY}'},
    ],
    ids=str,
)
def test_a_credential_is_found_wherever_it_is_named(value):
    assert (KEY in str(credentials.masked(value)), credentials.found_in(value)) == (False, {KEY})


def test_what_only_sounds_like_a_credential_stays():
    value = {
        "auth": {"secretName": "crm"},
        "data": {
            "key": "purchase",
            "session": "morning",
            "author": "a",
            "maxTokens": 5,
            "nextPageToken": "b",
        },
        "password": "",
        "text": "key=value, and https://a.example:8000/x?page=2",
    }

    assert credentials.masked(value) == value
