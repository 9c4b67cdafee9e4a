"""Which version listens, and with which secret."""

import json
from functools import partial

from django.core.management import call_command

from agent_platform.tenancy.models import Secret
from agent_platform.tenancy.secrets import find_secret, store_secret
from tests.support.runs import DEFINITIONS, Runs, at_once
from tests.triggers.support import SECRET, deliver, hook, row, run_of, scheduled, switch
from workflows.models import Definition


def token(text):
    return {"X-Webhook-Token": text}


def everything_stored():
    return repr([*Definition.rows.across_tenants().values(), *Secret.rows.across_tenants().values()])


def test_only_the_effective_version_listens(runs):
    def listening():
        replies = {path: deliver(path=path) for path in ("one", "two")}
        return {path: run_of(runs, it).workflowVersion for path, it in replies.items() if it.status != 401}

    first = runs.publish(hook(path="one"))
    second = runs.draft(hook(path="two"))
    assert listening() == {"one": 1}
    published = switch(runs, "publish", second).ok()
    assert (published["triggerType"], published["triggerKey"]) == ("trigger.webhook", "two")
    assert listening() == {"two": 2}
    switch(runs, "set-primary", first).ok()
    third = runs.publish(scheduled("@daily"))
    assert (listening(), row(third).trigger_next_fire_at) == ({"one": 1}, None)
    switch(runs, "disable", first).ok()
    assert (listening(), bool(row(third).trigger_next_fire_at)) == ({}, True)
    switch(runs, "force-delete", third).ok()
    assert listening() == {"two": 2}
    switch(runs, "disable", second).ok()
    assert listening() == {}


def test_a_path_belongs_to_one_workflow_on_the_server_and_letter_case_counts(runs, api, outsider):
    others = Runs(api(outsider))
    drafts = {runs: runs.draft(hook()), others: others.draft(hook())}

    replies = at_once(*(partial(switch, each, "publish", draft) for each, draft in drafts.items()))

    [refused] = [reply for reply in replies if reply.status != 200]
    assert refused.error in ("WORKFLOW_WEBHOOK_PATH_TAKEN", "WORKFLOW_VALIDATION_FAILED")
    assert sorted(row(draft).status for draft in drafts.values()) == ["DRAFT", "PUBLISHED"]
    runs.publish(hook(id="capital", path="Orders"))
    assert run_of(runs, deliver(path="Orders")).workflowCode == "capital"


def test_falling_back_to_a_version_whose_path_has_been_taken_is_refused(runs, api, outsider):
    first, second = runs.publish(hook(path="old")), runs.publish(hook(path="new"))
    Runs(api(outsider)).publish(hook(id="private", path="old"))

    for verb, definition_id in ("disable", second), ("force-delete", second), ("set-primary", first):
        reply = switch(runs, verb, definition_id)
        assert (reply.status, reply.error) == (409, "WORKFLOW_WEBHOOK_PATH_TAKEN")
        assert "Disable job v1 first" in reply.msg
    assert run_of(runs, deliver(path="new")).workflowVersion == 2

    switch(runs, "disable", first).ok()
    switch(runs, "disable", second).ok()
    assert deliver(path="new").status == 401


def test_every_way_of_saving_moves_the_secret_into_the_store(runs, owner, client, tmp_path, capsys):
    edited = runs.draft(hook(secret="hush-created"))
    reply = runs.client.put(
        DEFINITIONS + "update", {"id": edited, "dsl": json.dumps(hook(secret="hush-edited"))}
    )
    runs.draft({"id": "unfinished", "trigger": {"type": "webhok", "config": {"secret": "hush-unfinished"}}})
    (tmp_path / "job.json").write_text(json.dumps(hook(secret="hush-imported")))
    call_command("workflow", "import", str(tmp_path / "job.json"), "--publish")
    call_command("workflow", "export", "job")
    client.force_login(owner)
    client.post("/admin/workflows/definition/add/", {"text": json.dumps(hook(secret="hush-typed"))})

    output = capsys.readouterr().out
    assert "secretName" in output
    assert "hush" not in everything_stored() + output + repr(reply)
    assert [secret.reveal() for secret in Secret.rows.of(owner.tenant_id).order_by("pk")] == [
        f"hush-{way}" for way in ("created", "edited", "unfinished", "imported", "typed")
    ]
    assert deliver(headers=token("hush-imported")).status == 202


def test_a_refused_save_neither_shows_nor_stores_its_secret(runs, tenant):
    numeric = hook(secret=987654321)

    refusal = runs.client.post(DEFINITIONS + "create", {"dsl": numeric})
    stale = {"id": runs.draft(hook(secret="")), "dsl": hook(), "revision": 9}

    assert (refusal.status, "trigger.config.secret" in refusal.msg) == (400, True)
    assert "987654321" not in repr(refusal) + repr(runs.validate(numeric))
    assert runs.client.put(DEFINITIONS + "update", stale).status == 409
    assert not Secret.rows.of(tenant.pk).exists()


def test_a_drafts_secret_overwrites_neither_the_published_one_nor_any_other(runs, tenant):
    store_secret(tenant.pk, "crm", "unrelated")
    first = runs.publish(hook(secretName="crm"))
    draft = switch(runs, "rollback", first).ok()
    dsl = row(draft).dsl
    dsl["trigger"]["config"]["secret"] = "rotated"
    for _save in range(2):
        runs.client.put(DEFINITIONS + "update", {"id": draft, "dsl": dsl}).ok()

    assert [deliver(headers=token(each)).status for each in (SECRET, "rotated")] == [202, 401]
    switch(runs, "publish", draft).ok()
    assert [deliver(headers=token(each)).status for each in (SECRET, "rotated")] == [401, 202]
    assert find_secret(tenant.pk, "crm").reveal() == "unrelated"
    assert Secret.rows.of(tenant.pk).count() == 3


def test_a_stored_secret_may_be_changed_and_its_loss_shuts_the_webhook_visibly(runs, tenant, skips):
    store_secret(tenant.pk, "shop", "old")
    runs.publish(hook(secret=None, secretName="shop"))
    secret = store_secret(tenant.pk, "shop", "new")
    assert [deliver(headers=token(each)).status for each in ("old", "new")] == [401, 202]

    secret.delete()

    assert deliver(headers=token("")).envelope == deliver(path="nowhere").envelope
    [reason] = skips
    assert "no secret named 'shop'" in reason


def test_a_secret_that_saving_made_goes_with_the_last_definition_that_names_it(runs, tenant):
    def after_deleting(definition_id):
        runs.client.delete(DEFINITIONS + "delete", id=definition_id).ok()
        return sorted(secret.reveal() for secret in Secret.rows.of(tenant.pk))

    store_secret(tenant.pk, "webhook.job.mine", "by hand")
    first, second = runs.draft(hook(secret="shared")), runs.draft(hook(secret="replaced"))
    runs.client.put(DEFINITIONS + "update", {"id": second, "dsl": hook(secret="by hand")}).ok()
    copy = runs.client.post(DEFINITIONS + "copy", {"id": first, "newCode": "twin"}).ok()["id"]

    assert after_deleting(first) == after_deleting(second) == ["by hand", "shared"]
    assert after_deleting(copy) == ["by hand"]
