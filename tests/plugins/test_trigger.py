"""The plug-in's triggers, through all that a built-in one goes through."""

import html
from contextlib import contextmanager
from datetime import timedelta
from typing import Annotated

import pytest
from django.db import connection, transaction

from agent_platform import clock
from agent_platform.errors import PlatformError
from agent_platform.hints import Hint
from agent_platform.tenancy.secrets import find_secret
from tests.planner.conftest import member, planner, planner_of
from tests.plugin.triggers import FEEDS, ScanTrigger, scanned
from tests.sandbox.conftest import post, trial
from tests.support.dsl import bell, event, gate, note, workflow
from tests.support.runs import DEFINITIONS, RUNS, Run, Runs, at_once, notes, work
from tests.support.worker import eventually
from tests.triggers.conftest import publisher, skips, theirs
from tests.triggers.support import ONE, notices, row, set_active, started, switch
from workflows.definitions.copying import copy
from workflows.dsl.triggers import TRIGGERS
from workflows.toolset.diagnosis import diagnose_workflow
from workflows.triggers import polling
from workflows.triggers.base import TRUSTED, Trigger, trigger_type
from workflows.triggers.due import start_due
from workflows.triggers.starting import fire

__all__ = ["member", "planner", "planner_of", "post", "publisher", "skips", "theirs", "trial"]

RECORD = note("record", "{{input.barcode}}")
ASK = gate("ask", assignees=["owner"], message="Book {{input.barcode}}?")


def on_scan(*nodes, id="job", variables=(), **config):
    trigger = {"type": "plugin.scan", "config": {"scanner": "dock", **config}}
    return workflow(*nodes or [ONE], id=id, variables=variables, trigger=trigger)


def on_feed(*nodes, id="job"):
    return workflow(*nodes or [ONE], id=id, trigger={"type": "plugin.feed", "config": {"feed": "news"}})


def findings(runs, dsl):
    report = runs.validate(dsl)
    return {
        (each["rule"], each["severity"], each["nodeId"]) for each in report["errors"] + report["warnings"]
    }


def sources(manifest):
    return {(each["sourceKind"], each["sourceVar"]) for each in manifest["untrustedInputs"]}


@pytest.fixture
def feeds(monkeypatch):
    """The feeds, with this thread as the worker that polls them."""
    monkeypatch.setattr(polling, "nudge", lambda task, *args, **_options: task(*args))
    yield FEEDS
    FEEDS.clear()


@pytest.fixture
def removed(monkeypatch):
    """Within `with removed():` the plug-in's triggers are not installed."""

    @contextmanager
    def remove():
        with monkeypatch.context() as patch:
            patch.delitem(TRIGGERS, "trigger.plugin.scan")
            patch.delitem(TRIGGERS, "trigger.plugin.feed")
            patch.setattr("workflows.analysis.versions._parsed", {})
            yield

    return remove


@pytest.fixture
def declare():
    """`declare(name, **members)` registers a trigger type for one test."""
    before = set(TRIGGERS)

    def register(name="trigger.test", base=Trigger, **members):
        return trigger_type(name)(type("Declared", (base,), {"__module__": __name__, **members}))

    yield register
    for name in set(TRIGGERS) - before:
        del TRIGGERS[name]


SOUND = {"__doc__": "Starts a run.", "payload_source": "TRIGGER_TEST"}


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"payload_source": "TRIGGER_TEST"}, "needs a docstring"),
        ({"__doc__": "Starts a run."}, "must set payload_source"),
        (SOUND | {"payload_source": None}, "must set payload_source"),
        ({"__doc__": "Starts a run.", "base": TRIGGERS["trigger.schedule"]}, "must set payload_source"),
        (SOUND | {"name": "trigger.webhook"}, "already registered"),
        (SOUND | {"name": "shop.scan"}, "begins with 'trigger.'"),
        (SOUND | {"name": "trigger." + "x" * 25}, "at most 32"),
        (SOUND | {"base": polling.PolledTrigger}, "must define poll"),
        (SOUND | {"__annotations__": {"secret": str}}, "needs the field secret_name"),
    ],
)
def test_a_type_that_leaves_something_unsaid_cannot_be_registered(declare, members, complaint):
    with pytest.raises(TypeError, match=complaint):
        declare(**members)


def test_it_fires_as_its_publisher_from_being_published_until_it_is_disabled(theirs, publisher, tenant):
    definition_id = theirs.draft(on_scan(RECORD))
    assert scanned(tenant.pk, "dock", "early") == []

    published = switch(theirs, "publish", definition_id).ok()
    [run] = scanned(tenant.pk, "dock", "4711")
    work()
    switch(theirs, "disable", definition_id).ok()

    assert (published["triggerType"], published["triggerKey"]) == ("trigger.plugin.scan", "dock")
    assert (run.user_id, run.headless, notes()) == (publisher.pk, True, ["4711"])
    assert scanned(tenant.pk, "dock", "late") == []


def test_it_starts_each_workflow_of_that_tenant_that_has_exactly_its_key_and_accepts_the_payload(
    runs, tenant, api, outsider
):
    long = "x" * 300
    configs = {
        "first": {},
        "second": {"prefix": "47"},
        "choosy": {"prefix": "9"},
        "capital": {"scanner": "Dock"},
        "spaced": {"scanner": "dock "},
        "long": {"scanner": long + "a"},
        "longer": {"scanner": long + "b"},
    }
    for code, config in configs.items():
        runs.publish(on_scan(id=code, **config))
    Runs(api(outsider)).publish(on_scan(id="foreign"))

    assert {run.workflow_code for run in scanned(tenant.pk, "dock", "4711")} == {"first", "second"}
    assert [run.workflow_code for run in scanned(tenant.pk, long + "a", "4711")] == ["long"]


def test_a_delivery_key_starts_each_workflow_once_whatever_races_or_changes(
    runs, theirs, publisher, tenant, skips
):
    runs.publish(on_scan(id="first"))
    theirs.publish(on_scan(id="second"))
    at_once(*[lambda: scanned(tenant.pk, "dock", "4711", "scan-1")] * 3)
    runs.publish(on_scan(RECORD, id="first"))
    set_active(publisher, False)

    again = scanned(tenant.pk, "dock", "4711", "scan-1")

    assert {run.pk for run in again} == {run.pk for run in started()}
    assert (len(again), skips) == (2, [])


def test_a_workflow_that_cannot_start_is_reported_and_stops_neither_the_others_nor_the_caller(
    runs, tenant, skips
):
    refusing = runs.publish(on_scan(id="refusing", variables=[{"key": "input", "type": "string"}]))
    runs.publish(on_scan(id="sound"))

    with transaction.atomic():
        [run] = scanned(tenant.pk, "dock", "4711")

    assert (run.workflow_code, started()) == ("sound", [run])
    assert skips == [row(refusing).trigger_skip_reason] and "must be of type string" in skips[0]
    assert [each["kind"] for each in notices(runs)] == ["TRIGGER_SKIPPED"]


def test_a_chain_of_runs_ends_at_the_limit_of_depth(runs, tenant, settings, skips):
    settings.AGENT_MAX_TRIGGER_DEPTH = 2
    runs.publish(on_scan())

    [run] = fire(ScanTrigger, tenant.pk, "dock", {"barcode": ""}, cause_depth=1)

    assert fire(ScanTrigger, tenant.pk, "dock", {"barcode": ""}, cause_depth=run.trigger_depth) == []
    assert "limit of 2" in skips[0]


def test_its_payload_is_outside_data_in_the_manifest_the_rules_and_at_a_gate(runs, tenant):
    dsl = on_scan(ASK, RECORD)
    assert sources(runs.manifest(dsl)) == {("TRIGGER_SCAN", "input")}
    assert findings(runs, dsl) == {("V16", "WARNING", "record"), ("V17", "WARNING", "ask")}

    runs.publish(dsl)
    [execution] = scanned(tenant.pk, "dock", "4711")
    work()

    assert sources(Run(runs.client, execution.pk).wait_at()["manifest"]) == {("TRIGGER_SCAN", "input")}


def test_a_payload_is_trusted_only_where_its_type_says_so(runs, declare):
    declare(**SOUND | {"payload_source": TRUSTED})
    assert sources(runs.manifest(workflow(RECORD, trigger={"type": "test"}))) == set()


UNATTENDED = bell("ring"), gate("ask"), event("wait", "paid")
UNATTENDED_ERRORS = {("V11", "ERROR", "ring"), ("V13", "ERROR", "ask"), ("V14", "ERROR", "wait")}


def test_the_rules_for_runs_that_nobody_watches_apply(runs):
    assert findings(runs, on_scan(*UNATTENDED)) == UNATTENDED_ERRORS


def test_the_designer_offers_it_with_a_form_and_a_payload_to_try(runs, trial):
    contract = runs.client.get(DEFINITIONS + "node-io-contract").ok()
    [offered] = [each for each in contract["triggers"] if each["type"] == "trigger.plugin.scan"]
    assert (offered["title"], offered["starter"]) == ("Barcode scan", {"scanner": "dock"})
    assert offered["schema"]["properties"]["prefix"]["title"] == "Barcodes beginning with"
    assert list(offered["supplies"]["inputVar"]["properties"]) == ["barcode", "count"]

    dsl = on_scan(RECORD)
    form = runs.client.post(RUNS + "payload-form", {"code": "job", "trigger": dsl["trigger"]}).ok()
    assert form["fields"][0]["example"] == {"barcode": "", "count": None}

    tried = trial(dsl, input={"input": {"barcode": "4711"}})
    assert (tried.status, len(tried.changes), notes()) == ("SUCCEEDED", 1, [])


def test_the_planner_is_told_of_it_and_its_draft_is_published_and_fires(planner, tenant):
    guide = planner.prompt_for()[0]
    assert "\n- plugin.scan: {barcode?: string, count?: int}\n" in guide
    assert "\n- plugin.scan: Starts a run when a scanner reads a barcode.\n  {scanner" in guide

    draft = planner.plan(on_scan(RECORD))
    planner.publish(draft).ok()
    scanned(tenant.pk, "dock", "4711")
    work()

    assert (draft["triggerType"], notes()) == ("trigger.plugin.scan", ["4711"])


def test_a_secret_of_its_own_is_stored_apart_and_leaves_the_plan_hash_alone(runs, tenant, declare):
    fields = {"secret": str | None, "secret_name": str | None}
    declare(**SOUND, __annotations__=fields, secret=None, secret_name=None)
    dsl = workflow(ONE, trigger={"type": "test", "config": {"secret": "hunter2"}})

    saved = runs.publish(dsl)

    [(key, name)] = row(saved).dsl["trigger"]["config"].items()
    assert (key, find_secret(tenant.pk, name).reveal()) == ("secretName", "hunter2")
    assert runs.manifest(id=saved)["planHash"] == runs.manifest(dsl)["planHash"]


def test_a_resource_that_its_config_names_must_exist(runs, declare):
    declare(**SOUND, __annotations__={"login": Annotated[str, Hint(names="secrets")]})

    [error] = runs.validate(workflow(ONE, trigger={"type": "test", "config": {"login": "gone"}}))["errors"]

    assert (error["rule"], error["path"]) == ("V42", "trigger.config.login")


def test_a_copy_gets_a_key_of_its_own_where_the_type_asks_for_that(runs, owner, declare):
    declare(**SOUND, base=ScanTrigger, renamed_in_copies="scanner")
    original = runs.publish(workflow(ONE, trigger={"type": "test", "config": {"scanner": "dock"}}))

    made = copy(owner.identity(), original, "twin", None, rewrite=True)

    assert (made.draft.trigger_key, made.rewritten) == ("dock_twin", [("test", "dock", "dock_twin")])


def test_an_exclusive_key_is_held_by_one_workflow_at_a_time(runs):
    holder, rival = runs.publish(on_feed(id="holder")), runs.draft(on_feed(id="rival"))

    refused = switch(runs, "publish", rival)
    assert (refused.status, refused.error, row(rival).status) == (409, "WORKFLOW_TRIGGER_KEY_TAKEN", "DRAFT")

    switch(runs, "disable", holder).ok()
    switch(runs, "publish", rival).ok()


def test_a_feed_is_polled_when_due_outside_any_transaction_and_each_entry_starts_one_run(runs, feeds, later):
    entries, in_transaction = [{"id": "a"}], []
    feeds["news"] = lambda: in_transaction.append(connection.in_atomic_block) or entries
    runs.publish(on_feed(note("record", "{{input.id}}")))

    for minutes in 4, 2, 6:
        later(minutes=minutes)
        start_due()
        entries.append({"id": f"after {minutes}"})
    work()

    assert (in_transaction, notes()) == ([False, False], ["a", "after 4", "after 2"])


def test_a_poll_that_fails_midway_keeps_its_runs_is_reported_and_is_tried_again(runs, feeds, later, skips):
    def cut_off():
        yield {"id": "a"}
        raise PlatformError("FEED_DOWN", "The feed is down.")

    runs.publish(on_feed())
    for feeds["news"], count in (cut_off, 1), (lambda: [{"id": "a"}, {"id": "b"}], 2):
        later(minutes=6)
        start_due()
        assert (len(started()), skips) == (count, ["The feed is down."])


def test_beat_and_a_worker_poll_it(runs, worker, monkeypatch):
    monkeypatch.setitem(FEEDS, "news", lambda: [{"id": "a"}])
    definition = row(runs.publish(on_feed(note("record", "{{input.id}}"))))
    definition.trigger_next_fire_at = clock.now() - timedelta(seconds=1)
    definition.save()

    assert eventually(notes) == ["a"]


# A trigger that cannot be read


@pytest.mark.parametrize(
    ("trigger", "variable"),
    [
        ({"type": "gone", "config": {"inputVar": "mail"}}, "mail"),
        ({"type": "gone", "config": {"headersVar": "headers"}}, "headers"),
        ({"type": "plugin.scan", "config": {"scanner": 7}}, "input"),
        ({"type": "schedule", "config": {"inputVar": "not a name"}}, "input"),
        ({"type": "chat", "config": []}, "input"),
        ("webhook", "input"),
        ({}, "input"),
    ],
)
def test_an_unreadable_trigger_counts_as_untrusted_and_headless(runs, trigger, variable):
    dsl = workflow(*UNATTENDED, note("record", f"{{{{{variable}.text}}}}")) | {"trigger": trigger}

    assert findings(runs, dsl) == {("V0", "ERROR", None), ("V16", "WARNING", "record"), *UNATTENDED_ERRORS}
    assert sources(runs.validate(dsl)["manifest"]) == {("TRIGGER_UNKNOWN", variable)}
    assert runs.client.get(DEFINITIONS + "get", id=runs.draft(dsl)).ok()["triggerType"]


def test_without_its_plug_in_a_workflow_is_listed_and_diagnosed_as_triggered_and_cannot_run(
    runs, owner, client, removed
):
    definition_id = runs.publish(on_scan())
    client.force_login(owner)

    with removed():
        [fault] = diagnose_workflow(owner.identity(), "job")
        assert "There is no trigger of type plugin.scan" in fault.cause
        assert runs.client.post(RUNS + "run", {"code": "job"}).error == "WORKFLOW_DEFINITION_UNREADABLE"
        assert '"trigger":"trigger.plugin.scan"' in html.unescape(client.get("/designer/").text).replace(
            " ", ""
        )
        assert "plugin.scan dock" in client.get(f"/admin/workflows/definition/{definition_id}/change/").text
        switch(runs, "disable", definition_id).ok()


def test_a_waiting_run_keeps_its_frozen_manifest_and_goes_on_only_once_the_plug_in_is_back(
    runs, tenant, removed
):
    runs.publish(on_scan(ASK, RECORD))
    run = Run(runs.client, scanned(tenant.pk, "dock", "4711")[0].pk)
    work()

    with removed():
        assert sources(run.wait_at()["manifest"]) == {("TRIGGER_SCAN", "input")}
        run.resume({"hitl_approved": True})
        work()
        assert (run.errorCode, notes()) == ("WORKFLOW_DEFINITION_UNREADABLE", [])

    assert (run.retry().status, notes()) == ("SUCCEEDED", ["4711"])


def test_a_draft_that_was_saved_without_the_plug_in_listens_once_it_is_published(runs, tenant, removed):
    with removed():
        definition_id = runs.draft(on_scan())
        assert switch(runs, "publish", definition_id).error == "WORKFLOW_VALIDATION_FAILED"

    switch(runs, "publish", definition_id).ok()
    assert len(scanned(tenant.pk, "dock", "4711")) == 1


def test_versions_that_became_effective_without_the_plug_in_say_so_and_listen_once_it_is_back(
    runs, tenant, removed, feeds, later, skips
):
    feeds["news"] = lambda: [{"id": "a"}]
    versions = [runs.publish(dsl) for dsl in [on_scan(id="scan")] * 2 + [on_feed(id="feed")] * 2]
    with removed():
        for newer in versions[1::2]:
            switch(runs, "disable", newer).ok()
        later(minutes=61)
        start_due()
        assert len(skips) == 2 and all("A plug-in may be missing" in reason for reason in skips)

    later(minutes=61)
    start_due()
    scanned(tenant.pk, "dock", "4711")

    assert [run.definition_id for run in started()] == [versions[2], versions[0]]
    assert row(versions[0]).trigger_next_fire_at is None
