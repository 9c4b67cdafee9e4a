import pytest
from django.db import transaction

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import User
from tests.approvals.conftest import APPROVAL, step
from tests.support.records import column
from tools.approvals.receivers import follow_row
from tools.records import rows
from tools.records.forms import drafts, published
from tools.records.signals import FormEvent


@pytest.fixture
def table(make_table):
    return make_table("biz_purchases", column("item"))


@pytest.fixture
def add(use):
    def row(code="purchases", **more):
        return use("form_data_create", code=code, data={"item": "Desk"}, **more)["id"]

    return row


def test_a_new_row_starts_the_process_and_whoever_added_it_sees_what_became_of_it(
    use, table, add, deploy, manager, tenant, api
):
    buyer = User.objects.create_user("buyer", tenant=tenant, permissions=["form:purchases:create"])
    fields = [{"field": "item", "widget": "text", "title": "Item"}]
    use("form_save_draft", code="purchases", name="Purchases", mainTable=table.name, fields=fields)
    deploy(step("manager"), formDesignCode=" Purchases ")
    assert "is a draft" in str(use("diagnose_not_working", targetType="process", target="purchase"))
    use("form_publish_bundle", code="purchases")

    row = add(user=buyer)
    task = manager.task
    assert (task["formCode"], task["dataId"], task["executionId"]) == ("purchases", row, None)
    assert (task["formVars"]["item"], task["startedBy"]) == ("Desk", "buyer")

    manager.reject(comment="We have one")
    add()
    [seen] = api(buyer).get(APPROVAL + "instance/page", formCode="purchases", dataId=row).ok()["list"]
    assert (seen["status"], seen["tasks"][0]["comment"]) == ("REJECTED", "We have one")


def test_deleting_a_row_through_any_form_cancels_its_approval_and_no_other(
    use, table, make_table, make_form, add, deploy, manager, approvals
):
    make_form("purchases", table)
    make_form("archive", table)
    make_form("leave", make_table("biz_leave", column("item")))
    deploy(step("manager"), formDesignCode="purchases")
    first, second, third = add(), add(), add()
    assert add("leave") == first

    use("form_data_delete", code="leave", pk=first)
    use("form_data_delete", code="purchases", pk=second)
    use("form_data_delete", code="archive", pk=third)

    assert [each["reason"] for each in approvals()] == [None, "Its row was deleted.", "Its row was deleted."]
    assert manager.task["dataId"] == first


def test_undoing_a_deletion_brings_back_just_the_approval_that_it_cancelled(
    owner, table, make_form, add, deploy, manager, approvals
):
    make_form("purchases", table)
    make_form("archive", table)
    deploy(step("manager"), formDesignCode="purchases")
    rejected = add()
    manager.reject()
    waiting, identity = add(), owner.identity()

    for code, row in ("purchases", rejected), ("archive", waiting), ("archive", waiting):
        form = published.current(identity, code)
        rows.undo(identity, form, rows.delete(identity, form, row))

    assert [(each["dataId"], each["status"]) for each in approvals()] == [
        (rejected, "REJECTED"),
        (waiting, "CANCELLED"),
        (waiting, "CANCELLED"),
        (waiting, "RUNNING"),
    ]
    assert manager.task["formVars"] == {"id": waiting, "item": "Desk"}


def test_a_deleted_form_leaves_no_approval_to_the_next_form_with_its_code(
    owner, table, make_form, add, deploy, manager, approvals
):
    make_form("purchases", table)
    deploy(step("manager"), formDesignCode="purchases")
    row = add()
    with pytest.raises(PlatformError, match="Deploy purchase again with an empty form"):
        drafts.delete(owner.identity(), "purchases")
    deploy(step("manager"), formDesignCode="")
    with pytest.raises(PlatformError, match="waiting for approval"):
        drafts.delete(owner.identity(), "purchases")
    manager.reject()

    drafts.delete(owner.identity(), "purchases")

    assert [each["dataId"] for each in approvals()] == [row]


def test_only_the_latest_version_binds_and_only_a_row_that_is_kept_starts_it(
    table, make_form, add, deploy, manager, finance, approvals
):
    make_form("purchases", table)
    deploy(step("manager"), formDesignCode="purchases")
    with transaction.atomic():
        add()
        transaction.set_rollback(True)
    deploy(step("manager"), formDesignCode="")
    add()
    assert approvals() == []

    deploy(step(role="Finance"), formDesignCode="purchases")
    row = add()
    [failed] = approvals(dataId=row, status="FAILED")
    assert "the role Finance has no active member" in failed["reason"]


def test_binding_needs_a_form_whose_rows_one_may_read(table, make_form, deploy, manager, tenant):
    make_form("purchases", table)
    designer = User.objects.create_user("designer", tenant=tenant, permissions=["agent:process:create"])
    with pytest.raises(PlatformError, match="Did you mean purchases"):
        deploy(step("manager"), formDesignCode="purchase")
    with pytest.raises(PlatformError, match="form:purchases:query"):
        deploy(step("designer"), formDesignCode="purchases", user=designer)

    designer.permissions.append("form:purchases:query")
    designer.save()
    assert deploy(step("designer"), formDesignCode="purchases", user=designer)["version"] == 1


def test_a_form_without_a_process_pays_one_query_at_most(owner, django_assert_max_num_queries):
    for event_type in "create", "update", "delete":
        event = FormEvent(owner.identity(), "purchases", event_type, 1, {})
        with django_assert_max_num_queries(1):
            follow_row(event)
