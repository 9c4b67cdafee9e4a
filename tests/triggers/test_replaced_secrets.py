"""A secret that was replaced stays so, whichever version comes to listen."""

from importlib import import_module

import pytest
from django.db.migrations.loader import MigrationLoader

from agent_platform.tenancy.models import Secret
from agent_platform.tenancy.secrets import store_secret
from tests.support.runs import DEFINITIONS
from tests.triggers.support import deliver, hook, notices, row, scheduled, switch
from workflows.models import WebhookSecret


def accepted(path="orders", among=("leaked", "fresh", "third")):
    return [each for each in among if deliver(headers={"X-Webhook-Token": each}, path=path).status == 202]


@pytest.fixture(params=["typed", "stored"])
def with_secret(request, tenant):
    """`with_secret("x")` is a webhook whose secret is x, either typed into it or named."""

    def named(value):
        store_secret(tenant.pk, f"shop_{value}", value)
        return hook(secret=None, secretName=f"shop_{value}")

    return named if request.param == "stored" else lambda value: hook(secret=value)


@pytest.fixture
def versions(runs, with_secret):
    return runs.publish(with_secret("leaked")), runs.publish(with_secret("fresh"))


def rolling_back(runs, old, _new):
    switch(runs, "publish", switch(runs, "rollback", old).ok()).ok()


def making_primary(runs, old, _new):
    switch(runs, "set-primary", old).ok()


def disabling(runs, _old, new):
    switch(runs, "disable", new).ok()


def deleting(runs, _old, new):
    switch(runs, "force-delete", new).ok()


def publishing_again(runs, old, new):
    for verb, version in ("disable", old), ("disable", new), ("publish", old):
        switch(runs, verb, version).ok()


def importing(runs, old, _new):
    exported = row(old).dsl
    switch(runs, "force-delete", old).ok()
    runs.publish(exported)


def passing_through_a_schedule(runs, old, new):
    runs.publish(scheduled("@yearly"))
    rolling_back(runs, old, new)


@pytest.mark.parametrize(
    "way",
    [
        rolling_back,
        making_primary,
        disabling,
        deleting,
        publishing_again,
        importing,
        passing_through_a_schedule,
    ],
)
def test_no_way_back_to_an_older_version_revives_its_secret(runs, versions, way):
    way(runs, *versions)

    assert accepted() == ["fresh"]


def test_a_copy_of_an_older_version_does_not_revive_its_secret_and_then_keeps_its_own(runs, versions):
    copy = runs.client.post(DEFINITIONS + "copy", {"id": versions[0], "newCode": "twin"}).ok()["id"]
    config = row(copy).dsl["trigger"]["config"] | {"path": "twin"}
    runs.client.put(DEFINITIONS + "update", {"id": copy, "dsl": hook(id="twin", secret=None, **config)}).ok()
    switch(runs, "publish", copy).ok()
    runs.publish(hook(secret="third"))

    assert (accepted("twin"), accepted()) == (["fresh"], ["third"])


def test_an_old_export_under_another_code_does_not_revive_its_secret(runs):
    name = row(runs.publish(hook(secret="leaked"))).dsl["trigger"]["config"]["secretName"]
    runs.publish(hook(secret="fresh"))

    runs.publish(hook(id="twin", path="twin", secret=None, secretName=name))
    runs.publish(hook(secret="third"))

    assert accepted("twin") == ["fresh"]


def test_a_secret_is_replaced_only_when_its_successor_begins_to_listen(runs, with_secret):
    old = runs.publish(with_secret("leaked"))
    switch(runs, "set-primary", old).ok()
    new = runs.publish(with_secret("fresh"))
    assert accepted() == ["leaked"]

    for version in new, old:
        switch(runs, "set-primary", version).ok()
        assert accepted() == ["fresh"]


def test_a_replaced_secret_comes_back_when_its_value_is_entered_again_and_a_warning_says_so(
    runs, versions, with_secret
):
    [stale] = runs.validate(row(versions[0]).dsl)["warnings"]
    assert (stale["rule"], "are checked against" in stale["message"]) == ("V15", True)

    runs.publish(with_secret("leaked"))
    assert accepted() == ["leaked"]
    making_primary(runs, versions[1], None)
    assert accepted() == ["leaked"]


def test_typing_the_value_of_a_replaced_secret_gets_a_warning(runs, versions):
    [warning] = runs.validate(hook(secret="leaked"))["warnings"]

    assert "accepted again" in warning["message"]
    assert runs.validate(hook(secret="fresh"))["warnings"] == []


def test_a_replaced_secret_raises_no_notice_at_a_disabled_webhook(runs, versions):
    for version in reversed(versions):
        switch(runs, "disable", version).ok()

    assert (accepted(among=["leaked"]), notices(runs)) == ([], [])


def test_deleting_the_last_version_leaves_none_of_its_secrets(runs, tenant):
    old, new = runs.publish(hook(secret="leaked")), runs.publish(hook(secret="fresh"))
    copy = runs.client.post(DEFINITIONS + "copy", {"id": old, "newCode": "twin"}).ok()["id"]
    for version in new, old:
        switch(runs, "force-delete", version).ok()
    runs.client.put(DEFINITIONS + "update", {"id": copy, "dsl": hook(id="twin", secret="third")}).ok()

    runs.client.delete(DEFINITIONS + "delete", id=copy).ok()

    assert not Secret.rows.of(tenant.pk).exists()


def test_the_upgrade_keeps_the_secret_that_listens_and_marks_earlier_ones_as_replaced(runs, tenant):
    first, second = runs.publish(hook(secret="leaked")), runs.publish(hook(secret="fresh"))
    switch(runs, "set-primary", second).ok()
    third = runs.publish(hook(secret="third"))
    WebhookSecret.rows.of(tenant.pk).delete()

    stored = MigrationLoader(None).project_state(("workflows", "0002_webhook_secrets")).apps
    import_module("workflows.migrations.0002_webhook_secrets").record_secrets(stored, None)

    for version, secret in (second, "fresh"), (first, "fresh"), (third, "third"):
        switch(runs, "set-primary", version).ok()
        assert accepted() == [secret]
