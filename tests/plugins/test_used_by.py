"""A plug-in's kind of resource is listed and protected by its declaration alone."""

import pytest

from agent_platform.tenancy.secrets import store_secret
from tests.plugin.models import Rack, Shelf
from tests.support.admin import delete, delete_in_bulk, edit, exists, notices_of, page_of, refusal_of, used_by
from tests.support.dsl import tool, workflow
from tests.support.runs import DEFINITIONS
from tests.tenancy.conftest import admin, browser

__all__ = ["admin", "browser"]


@pytest.fixture
def secret(tenant):
    return store_secret(tenant.pk, "padlock", "1234")


@pytest.fixture
def shelf(tenant, secret):
    rack = Rack.rows.of(tenant.pk).create(tenant=tenant)
    return rack.shelves.create(tenant=tenant, code="teas", secret_name=secret.name)


@pytest.fixture
def job(runs, shelf):
    return runs.publish(workflow(tool("count", "teas__count")))


def test_its_page_lists_its_users_and_it_is_listed_as_one(admin, shelf, secret, job):
    assert used_by(admin.get(page_of(shelf))) == ["Workflow: job v1"]
    assert used_by(admin.get(page_of(secret))) == ["Shelf: teas", "Workflow: job v1 through shelf teas"]
    assert page_of(shelf) in admin.get(page_of(secret)).text


@pytest.mark.parametrize("remove", [delete, delete_in_bulk])
@pytest.mark.parametrize("with_its_rack", [False, True])
def test_it_cannot_be_deleted_while_a_workflow_needs_it(admin, runs, shelf, job, remove, with_its_rack):
    row = shelf.rack if with_its_rack else shelf

    assert (used_by(remove(admin, row)), exists(shelf)) == (["Workflow: job v1"], True)

    runs.client.post(DEFINITIONS + "disable", id=job).ok()
    assert (remove(admin, row).status_code, exists(shelf)) == (302, False)


def test_it_keeps_what_it_needs(admin, shelf, secret):
    assert used_by(delete(admin, secret)) == ["Shelf: teas"]
    assert "teas" in refusal_of(edit(admin, secret, name="other"))


@pytest.mark.parametrize("changes", [{"shelves-0-DELETE": "on"}, {"shelves-0-code": "coffees"}])
def test_an_inline_can_neither_delete_nor_rename_it(admin, tenant, shelf, job, changes):
    assert "job v1" in refusal_of(edit(admin, shelf.rack, **changes))
    assert Shelf.rows.of(tenant.pk).get().code == "teas"


def test_it_cannot_be_renamed_but_can_be_described_and_switched_off(admin, shelf, job):
    assert "job v1" in refusal_of(edit(admin, shelf, code="coffees"))
    assert refusal_of(edit(admin, shelf, description="Green and black.")) == ""

    closed = edit(admin, shelf, is_open=None)
    assert (refusal_of(closed), "job v1" in notices_of(closed)) == ("", True)
