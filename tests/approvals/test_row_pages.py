"""A row's approvals on the form's pages, and the form's words on the approver's card."""

import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils.html import strip_tags

from agent_platform.tenancy.models import User
from tests.approvals.conftest import APPROVAL, step
from tests.approvals.test_admin import MARKUP, browser
from tests.support.records import column

LIST, APPROVALS = "/forms/claims", "/admin/approvals/instance/"
CLAIM = {"amount": 100, "kind": "trv", "urgent": False, "spent_at": "2030-01-31T20:30:00Z"}


@pytest.fixture
def table(make_table):
    columns = column("amount", "INT"), column("kind"), column("urgent", "BOOLEAN")
    return make_table("biz_claims", *columns, column("spent_at", "DATETIME"))


@pytest.fixture
def form(make_form, table):
    kind = {"title": "Kind of cost", "widget": "select", "options": [{"label": "Travel", "value": "trv"}]}
    return make_form("claims", table, amount={"title": "Sum"}, kind=kind, spent_at={"title": "When"})


@pytest.fixture
def bound(form, deploy, manager, deputy):
    deploy(step("manager", name="Manager"), step("deputy", name="Finance"), formDesignCode=form)


@pytest.fixture
def add(use, form):
    return lambda: use("form_data_create", code=form, data=CLAIM)["id"]


def read(user, address):
    page = browser(user).get(address)
    assert page.status_code == 200
    return " ".join(unescape(strip_tags(page.text.replace("><", "> <"))).split())


def test_the_row_and_its_list_follow_the_approval(use, owner, bound, add, manager, deputy):
    row = add()
    page = f"{LIST}/{row}"
    assert "1 Waiting manager 100" in read(owner, LIST)
    assert "The step “Manager” waits for manager." in read(owner, page)

    manager.approve(comment="Fine by me")
    deputy.reject(comment="No receipt")
    assert "1 Rejected check manager: Fine by me close deputy: No receipt 100" in read(owner, LIST)
    decisions = r"Approved manager Manager · .* Fine by me Rejected deputy Finance · .* No receipt"
    assert re.search(decisions, read(owner, page))
    assert "starts this row's approval again" in read(owner, page + "/edit")

    use("form_data_update", code="claims", pk=row, data={"amount": 99999})
    assert "1 Waiting manager 99999" in read(owner, LIST)
    present, earlier = read(owner, page).split("Earlier approvals")
    assert ("started again after a change by owner" in present, "Rejected" in present) == (True, False)
    assert re.search(f"that the approvers saw, in: Sum. {decisions}", earlier)


def test_a_row_that_changed_and_is_not_asked_about_again_does_not_read_as_approved(
    use, owner, bound, add, deploy, manager, deputy
):
    row = add()
    manager.approve()
    deputy.approve()
    assert "1 Approved" in read(owner, LIST)
    deploy(step("manager"), formDesignCode="")
    assert "approval again" not in read(owner, f"{LIST}/{row}/edit")

    use("form_data_update", code="claims", pk=row, data={"amount": 99999})

    assert "1 Changed since approval" in read(owner, LIST)
    assert "Purchase Changed since approval" in read(owner, f"{LIST}/{row}")


def test_a_row_from_before_the_process_says_that_nobody_was_asked(owner, add, deploy, manager):
    row = add()
    assert "Approval" not in read(owner, LIST) + read(owner, f"{LIST}/{row}")

    deploy(step("manager"), formDesignCode="claims")

    assert "1 Not asked for" in read(owner, LIST)
    assert "Nobody was asked to approve this row" in read(owner, f"{LIST}/{row}")


def test_decisions_are_shown_as_text_and_only_to_readers_of_the_form_that_was_approved(
    tenant, table, make_form, bound, add, manager
):
    make_form("ledger", table)
    row = add()
    manager.reject(comment=MARKUP)
    clerk = User.objects.create_user("clerk", tenant=tenant, permissions=["form:ledger:query"])

    def shown():
        pages = [browser(clerk).get(page).text for page in ("/forms/ledger", f"/forms/ledger/{row}")]
        assert MARKUP not in "".join(pages)
        return {(MARKUP in unescape(page), "Rejected" in page) for page in pages}

    assert shown() == {(False, False)}
    clerk.permissions.append("form:claims:query")
    clerk.save()
    assert shown() == {(True, True)}


@pytest.mark.parametrize(
    "address", [LIST, APPROVALS, *(APPROVAL + route for route in ("instance/page", "done"))]
)
def test_a_list_makes_no_query_for_each_row(owner, bound, add, manager, address):
    client = browser(manager.user if address.endswith("done") else owner)

    def queries(more_rows):
        for _row in range(more_rows):
            add()
            manager.approve()
        with CaptureQueriesContext(connection) as made:
            assert client.get(address).status_code == 200
        return len(made)

    assert queries(1) == queries(5)


def test_the_inbox_makes_no_query_for_each_row(bound, add, manager):
    client = browser(manager.user)

    def queries(more_rows):
        for _row in range(more_rows):
            add()
        with CaptureQueriesContext(connection) as made:
            assert client.get("/inbox/").text.count("Kind of cost") >= more_rows
        return len(made)

    assert queries(1) == queries(5)


def test_the_card_and_the_record_use_the_forms_titles_and_labels(owner, bound, add, manager):
    add()
    task = manager.task
    User.objects.update(time_zone="Asia/Shanghai")

    card = read(manager.user, reverse("inbox:task", args=[task["id"]]))
    record = read(owner, f"/admin/approvals/instance/{task['instanceId']}/change/")

    assert "Row 1 of Claims" in card
    assert "Sum 100 Kind of cost Travel Urgent No When 2030-02-01 04:30 UTC+8" in card
    assert "Sum: 100 Kind of cost: Travel Urgent: No When: 2030-02-01 04:30 UTC+8" in record


def test_the_card_links_to_the_row_for_those_who_may_read_it(bound, add, manager):
    link = f'href="{LIST}/{add()}"'
    assert link not in browser(manager.user).get(reverse("inbox:waiting")).text

    User.objects.filter(pk=manager.user.pk).update(permissions=["form:claims:query"])

    assert link in browser(manager.user).get(reverse("inbox:waiting")).text


def test_a_card_that_an_edit_closed_leads_to_the_new_one(use, bound, add, manager):
    row = add()
    stale = reverse("inbox:task", args=[manager.task["id"]])
    use("form_data_update", code="claims", pk=row, data={"amount": 99999})

    refused = browser(manager.user).post(stale, {"decision": "approve"})

    assert (refused.status_code, "Its row was changed, in: Sum." in refused.text) == (409, True)
    assert f'href="{reverse("inbox:task", args=[manager.task["id"]])}">Open the new approval' in refused.text


def test_the_record_of_approvals_marks_the_rows_that_changed(use, owner, bound, add):
    add()
    use("form_data_delete", code="claims", pk=add())

    assert "Row 2 of Claims The row has since been deleted." in (listed := read(owner, APPROVALS))
    assert "Row 1 of Claims owner" in listed
