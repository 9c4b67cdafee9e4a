"""Publishing passes on the access to rows that the publisher has, and never makes more."""

from functools import partial

import pytest

from agent_platform.tenancy.models import Role, User
from tests.records.conftest import DryRun
from tests.records.test_forms import allow, field
from tests.support.dsl import tool, workflow
from tests.support.records import column
from tests.support.runs import Runs
from tools.records.forms import access, drafts
from tools.records.models import Form, Table

DESIGNER = [
    *(f"agent:form:{verb}" for verb in ("query", "create", "update", "delete", "publish")),
    *("agent:datamodel:create", "agent:datamodel:update", "agent:process:create"),
]
CLOSED = "FORM_ROWS_CLOSED"


@pytest.fixture
def design(use, teammate):
    """Drafts a form over biz_staff with a field for each of these columns."""

    def save(code, *names):
        fields = [field(name) for name in names]
        use("form_save_draft", user=teammate, code=code, name=code, mainTable="biz_staff", fields=fields)

    allow(teammate, *DESIGNER)
    return save


@pytest.fixture
def staff(use, make_table, make_form, design):
    """`payroll` has both columns and a row, and `directory` only the names."""
    make_form("payroll", make_table("biz_staff", column("name"), column("salary")))
    design("directory", "name")
    use("form_publish_bundle", code="directory")
    use("form_data_create", code="payroll", data={"name": "A", "salary": "9000"})


@pytest.fixture
def publish(use, teammate):
    return partial(use, "form_publish_bundle", user=teammate)


@pytest.fixture
def turned_away(refused, teammate):
    """Asserts that the dry run and the real call both refuse, and that the publisher gains nothing."""

    def check(code):
        member = User.objects.get(pk=teammate.pk)
        assert DryRun(member).refusal("form_publish_bundle", code=code) == CLOSED
        error = refused("form_publish_bundle", user=teammate, code=code)
        assert (error.code, error.status) == (CLOSED, 403)
        assert User.objects.get(pk=teammate.pk).permissions == member.permissions
        return error.message

    return check


def test_rows_are_not_opened_by_a_new_form_a_repeat_a_remake_or_an_import(
    staff, design, turned_away, use, teammate, tenant
):
    design("mine", "name")
    turned_away("mine")
    turned_away("payroll")

    for code in "payroll", "directory", "mine":
        drafts.delete(User.objects.get(pk=teammate.pk).identity(), code)
    Table.rows.of(tenant.pk).delete()
    dry = DryRun(User.objects.get(pk=teammate.pk))
    dry.rehearse("datamodel_import", tableNames=["biz_staff"])
    dry.rehearse("form_save_draft", code="payroll", name="P", mainTable="biz_staff", fields=[field("name")])
    assert dry.refusal("form_publish_bundle", code="payroll") == CLOSED
    use("datamodel_import", user=teammate, tableNames=["biz_staff"])
    design("payroll", "name")
    turned_away("payroll")


def test_the_rows_to_come_of_a_published_form_are_closed_too(make_table, make_form, design, turned_away):
    make_form("payroll", make_table("biz_staff", column("name"), column("spare")))
    design("mine", "spare")
    turned_away("mine")


def test_a_further_column_needs_access_to_it_unless_it_is_unused(
    staff, design, turned_away, publish, use, teammate
):
    allow(teammate, *DESIGNER, *access.permissions("directory"))
    design("mine", "name", "salary")
    assert "salary" in turned_away("mine")

    use("datamodel_update", tableName="biz_staff", addColumns=[column("room", defaultValue="none")])
    use("form_update", code="directory", patch={"formFields": [field("room")]})
    assert publish(code="directory")["permissions"] == access.permissions("directory")

    use("form_update", code="directory", patch={"formFields": [field("salary")]})
    turned_away("directory")
    # The right to read it is not enough, as those who may change the form's rows would gain the column.
    allow(teammate, *DESIGNER, *access.permissions("directory"), "form:payroll:query")
    turned_away("directory")
    drafts.delete(User.objects.get(pk=teammate.pk).identity(), "payroll")
    assert "salary" in turned_away("mine")


def test_a_publisher_passes_on_only_what_they_may_do(staff, design, publish, teammate, tenant):
    readers = Role.rows.of(tenant.pk).create(tenant=tenant, name="Readers")
    allow(teammate, *DESIGNER, "form:payroll:query", "form:directory:update")
    design("mine", "name", "salary")
    shown = DryRun(teammate).describe("form_publish_bundle", code="mine").detail_json["grants"]

    assert publish(code="mine", roleIds=[readers.pk])["permissions"] == ["form:mine:query"]
    assert publish(code="directory")["permissions"] == ["form:directory:query", "form:directory:update"]

    readers.refresh_from_db()
    assert readers.permissions == shown[0]["permissions"] == ["form:mine:query"]
    assert not User.objects.get(pk=teammate.pk).identity().can("form:mine:update")


def test_an_approval_process_does_not_show_a_publisher_closed_rows(staff, design, refused, teammate):
    design("mine", "salary")
    process = {"key": "peek", "name": "Peek", "steps": [{"name": "See", "users": ["teammate"]}]}

    for code in "payroll", "mine":
        assert (
            refused("process_create_and_deploy", user=teammate, formDesignCode=code, **process).status == 403
        )


def test_a_closed_form_is_not_gained_by_taking_its_closed_columns_off(staff, turned_away, use, teammate):
    allow(teammate, *DESIGNER, *access.permissions("directory"))
    use(
        "form_update",
        user=teammate,
        code="payroll",
        patch={"formFields": [{"field": "salary", "remove": True}]},
    )

    assert "salary" in turned_away("payroll")


def test_the_admin_refuses_closed_rows_and_lists_what_it_would_grant(staff, design, client, teammate, tenant):
    design("mine", "salary")
    form = Form.rows.of(tenant.pk).get(code="mine")
    page, choices = f"/admin/records/form/{form.pk}/publish/", {"seen_revision": form.revision}
    User.objects.filter(pk=teammate.pk).update(is_staff=True)
    teammate.refresh_from_db()
    client.force_login(teammate)

    for reply in client.get(page), client.post(page, choices):
        assert "would give more access to the rows of biz_staff" in reply.text
    assert not Form.rows.of(tenant.pk).get(code="mine").published

    allow(teammate, *DESIGNER, "form:payroll:query")
    shown = client.get(page).text
    assert ("View the rows of mine" in shown, "Change the rows of mine" in shown) == (True, False)
    assert client.post(page, choices).url == "/forms/mine"
    assert {*User.objects.get(pk=teammate.pk).permissions} & {*access.permissions("mine")} == {
        "form:mine:query"
    }


def test_a_members_workflow_builds_on_its_own_table_but_not_over_closed_rows(staff, api, teammate):
    def building(table, *before):
        form = {"code": f"over_{table}", "name": "Mine", "mainTable": table, "fields": [field("name")]}
        process = {"key": table, "name": "See", "steps": [{"name": "See", "users": ["teammate"]}]}
        steps = [
            tool("draft", "form_save_draft", form),
            tool("publish", "form_publish_bundle", {"code": form["code"]}),
            tool("add", "form_data_create", {"code": form["code"], "data": {"name": "B"}}),
            tool("deploy", "process_create_and_deploy", {"formDesignCode": form["code"], **process}),
            tool("rows", "form_data_page", {"code": form["code"]}),
        ]
        return workflow(*before, *steps, id=table)

    allow(teammate, *DESIGNER, *(f"agent:workflow:{verb}" for verb in ("query", "create", "publish", "run")))
    theirs = Runs(api(teammate))
    table = tool(
        "table", "datamodel_create", {"model": {"tableName": "biz_own", "columns": [column("name")]}}
    )

    assert theirs.run(building("biz_own", table)).state["rows"]["total"] == 1
    [error, *_later] = theirs.validate(building("biz_staff"))["errors"]
    assert (error["nodeId"], "would give more access" in error["message"]) == ("publish", True)
