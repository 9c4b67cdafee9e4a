"""Designing and publishing forms, for real and as a dry run."""

import pytest

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import Role, User
from agent_platform.tenancy.permissions import catalogue
from tests.support import dsl
from tests.support.records import ORDER_COLUMNS, column
from tests.support.runs import Runs, at_once
from tools.changes import NotProbed, Rehearsal, Unknown
from tools.diagnosis import diagnose
from tools.gateway import checked_args
from tools.records.forms import published
from tools.records.models import Form, Menu, Table
from tools.registry import TOOLS

ALL_FIVE = [f"form:orders:{verb}" for verb in ("query", "create", "update", "delete", "export")]
MODEL = {"tableName": "biz_orders", "columns": ORDER_COLUMNS}


def field(name, widget="text", **more):
    return {"field": name, "widget": widget, "title": name.title(), **more}


def draft(*fields, **more):
    fields = list(fields) or [field("sku"), field("quantity", "number")]
    return {"code": "orders", "name": "Orders", "mainTable": "biz_orders", "fields": fields, **more}


def refusal(function, /, *args, **kwargs):
    with pytest.raises(PlatformError) as caught:
        function(*args, **kwargs)
    return caught.value


def preview(part, rehearsal, tool, /, **args):
    return getattr(TOOLS[tool], part)(rehearsal, checked_args(TOOLS[tool], args))


def live(user, code="orders"):
    return published.find(Rehearsal(user.identity()), code)


def allow(user, *permissions):
    user.permissions = list(permissions)
    user.save()


def test_a_form_is_found_in_one_query_once_published(
    use, make_table, owner, outsider, django_assert_num_queries
):
    make_table("biz_orders", column("unit_price", "DECIMAL"))
    saved = use("form_save_draft", **draft(field("unitPrice", " Number "), mainTable="BIZ_orders "))
    assert refusal(live, owner).code == "FORM_NOT_PUBLISHED"

    use("form_publish_bundle", id=saved["id"])

    with django_assert_num_queries(1):
        form = live(owner, " ORDERS")
        assert (form.code, form.table.name) == ("orders", "biz_orders")
    assert [(each.column, each.widget) for each in form.fields] == [("unit_price", "number")]
    assert "Did you mean orders?" in refusal(live, owner, "order").message
    assert refusal(live, outsider).code == refusal(live, owner, "\ud800\0").code == "FORM_NOT_FOUND"
    for tool in ("form_get", "form_inspect", "form_publish_bundle"):
        assert refusal(use, tool, user=outsider, id=saved["id"]).status == 404


def test_an_identical_repeat_gives_the_same_id_and_any_other_form_is_refused(use, make_table, owner):
    make_table()
    first, second = at_once(*[lambda: use("form_save_draft", **draft())] * 2)
    assert first == second == {"id": Form.rows.of(owner.tenant_id).get().pk, "code": "orders"}
    for other in (draft(field("sku")), draft(name="Other"), draft(code="ORDERS")):
        assert refusal(use, "form_save_draft", **other).code == "FORM_CODE_TAKEN"

    same, other = Rehearsal(owner.identity()), Rehearsal(owner.identity())
    assert preview("rehearse", same, "form_save_draft", **draft()).id == first["id"]
    assert (
        "differs in: name"
        in refusal(preview, "rehearse", other, "form_save_draft", **draft(name="B")).message
    )
    assert same.conflict.type == other.conflict.type == "FORM_CODE_TAKEN"


def test_each_flaw_has_its_own_error_for_real_and_in_a_dry_run(use, make_table, owner):
    make_table("biz_orders", column("sku", nullable=False), column("quantity", "INT"))
    sku, options = field("sku"), [{"label": "Many", "value": "many"}]
    for code, words, fields in [
        ("FORM_FIELD_NO_COLUMN", "Did you mean quantity?", [sku, field("quantty")]),
        ("FORM_COLUMN_SHARED", "sku and again", [sku, field("again", column="SKU")]),
        ("FORM_WIDGET_UNKNOWN", "Did you mean select?", [field("sku", "selct")]),
        ("FORM_OPTIONS_MISSING", "sku is a radio", [field("sku", "radio")]),
        (
            "FORM_OPTIONS_INVALID",
            "option Many of quantity",
            [sku, field("quantity", "select", options=options)],
        ),
        ("FORM_OPTIONS_INVALID", "sku has options", [field("sku", options=options)]),
        ("FORM_WIDGET_MISFIT", "type JSON", [field("sku", "checkbox", options=options)]),
        ("FORM_COLUMN_UNCOVERED", "requires sku", [field("quantity")]),
    ]:
        real = refusal(use, "form_save_draft", **draft(*fields))
        dry = refusal(preview, "rehearse", Rehearsal(owner.identity()), "form_save_draft", **draft(*fields))
        assert (real.code, dry.code, dry.message) == (code, code, real.message)
        assert words in real.message
    for bad in (draft(sku, sku), draft(field("id")), draft(sku, code="a/b"), draft(sku, name="\ud800")):
        assert refusal(use, "form_save_draft", **bad).code == "AGENT_TOOL_ARGS_INVALID"
    assert not Form.rows.of(owner.tenant_id).exists()


def test_publishing_places_the_form_and_grants_its_permissions(use, make_table, tenant, teammate, outsider):
    make_table()
    use("form_save_draft", **draft())
    buyers = Role.rows.of(tenant.pk).create(tenant=tenant, name="Buyers", permissions=["agent:http:get"])
    foreign = Role.rows.of(outsider.tenant_id).create(tenant=outsider.tenant, name="Theirs")
    Menu(tenant=tenant, name="Purchasing").save()
    allow(teammate, "agent:form:publish")

    def publish(**args):
        return use("form_publish_bundle", user=teammate, code="orders", **args)

    assert refusal(publish, parentMenuName="Sales").code == "FORM_MENU_NOT_FOUND"
    assert refusal(publish, roleIds=[buyers.pk, foreign.pk]).code == "FORM_ROLE_NOT_FOUND"
    assert not set(ALL_FIVE) & catalogue(tenant.pk).keys()

    assert publish(parentMenuName="purchasing ", roleIds=[buyers.pk])["permissions"] == ALL_FIVE
    publish()

    buyers.refresh_from_db()
    assert buyers.permissions == ["agent:http:get", *ALL_FIVE]
    assert User.rows.of(tenant.pk).get(pk=teammate.pk).permissions == ["agent:form:publish", *ALL_FIVE]
    assert use("form_get", code="orders")["menu"] == "Purchasing"
    assert catalogue(tenant.pk)["form:orders:export"] == "Export the rows of Orders"
    assert "form:orders:export" not in catalogue(outsider.tenant_id)


def test_a_publish_that_opens_existing_rows_says_who_gains_what(use, make_table, teammate):
    make_table()
    use("form_save_draft", **draft())
    use("form_save_draft", **draft(code="side_door"))
    use("form_publish_bundle", code="orders")
    allow(teammate, "agent:form:publish", *ALL_FIVE)

    def described(code):
        return preview("describe", Rehearsal(teammate.identity()), "form_publish_bundle", code=code)

    gained = [name.replace("orders", "side_door") for name in ALL_FIVE]
    assert described("orders").detail_json["grants"] == []
    assert described("side_door").detail_json["grants"] == [
        {"to": "member", "name": "teammate", "permissions": gained}
    ]
    assert str(described("side_door").summary) == (
        "Publish the form side_door, and give teammate the existing rows of orders"
    )
    allow(teammate)
    assert "fields" not in described("orders").detail_json


def test_a_patch_merges_by_field_and_waits_for_the_next_publish(use, make_table, owner):
    make_table()
    use("form_save_draft", **draft())
    use("form_publish_bundle", code="orders")
    changes = [
        {"field": "sku", "required": True},
        {"field": "quantity", "remove": True},
        field("price", "number"),
    ]
    patch = {"name": "Sales", "formFields": changes}
    change = preview("describe", Rehearsal(owner.identity()), "form_update", code="orders", patch=patch)
    assert (change.before["name"], change.after["name"], change.after["fields.quantity"]) == (
        "Orders",
        "Sales",
        None,
    )

    use("form_update", code="orders", patch=patch)

    assert (live(owner).name, [each.field for each in live(owner).fields]) == ("Orders", ["sku", "quantity"])
    assert use("form_list", keyword="sal", status="published")["list"][0]["hasUnpublishedChanges"]
    assert use("form_list", status="DRAFT") == {"list": [], "total": 0}
    for code, fields in [
        ("FORM_FIELD_NOT_FOUND", [{"field": "skuu", "title": "SKU"}]),
        ("FORM_FIELD_NOT_FOUND", [{"field": "quantity", "remove": True}]),
        ("FORM_WIDGET_MISFIT", [{"field": "price", "widget": "date"}]),
        ("FORM_PATCH_INVALID", [{"field": name, "remove": True} for name in ("sku", "price")]),
    ]:
        assert refusal(use, "form_update", code="orders", patch={"formFields": fields}).code == code
    assert refusal(use, "form_get", code="orders", id=0).code == "FORM_AMBIGUOUS"
    use("form_publish_bundle", code="orders")
    assert [(each.title, each.required) for each in live(owner).fields] == [("Sku", True), ("Price", False)]


def test_patches_at_the_same_moment_both_count(use, make_table):
    make_table()
    use("form_save_draft", **draft(field("sku")))

    def adding(name):
        return lambda: use("form_update", code="orders", patch={"formFields": [field(name)]})

    at_once(adding("price"), adding("quantity"))

    assert {each["field"] for each in use("form_get", code="orders")["fields"]} == {
        "sku",
        "price",
        "quantity",
    }


def test_table_form_publish_and_row_pass_as_a_dry_run_and_then_as_one_run(api, runs, teammate, tenant):
    tools = ["agent:datamodel:create", "agent:form:create", "agent:form:update", "agent:form:publish"]
    allow(teammate, *tools, "agent:workflow:run")
    rehearsal, row = Rehearsal(teammate.identity()), {"code": "orders", "data": {"sku": "A"}}
    preview("rehearse", rehearsal, "datamodel_create", model=MODEL)
    saved = preview("rehearse", rehearsal, "form_save_draft", **draft())
    preview("rehearse", rehearsal, "form_update", id=saved.id, patch={"name": "Sales"})
    assert refusal(published.find, rehearsal, "orders").code == "FORM_NOT_PUBLISHED"
    preview("rehearse", rehearsal, "form_publish_bundle", id=saved.id)
    preview("rehearse", rehearsal, "form_data_create", **row)

    assert published.find(rehearsal, "orders").name == "Sales"
    assert not Table.rows.of(tenant.pk).exists()
    assert not Form.rows.of(tenant.pk).exists()
    late = Unknown("{{form.id}}")
    assert preview("describe", rehearsal, "form_publish_bundle", id=late).target == "{{form.id}}"
    with pytest.raises(NotProbed):
        preview("rehearse", rehearsal, "form_publish_bundle", id=late)

    runs.publish(
        dsl.workflow(
            dsl.gate("go", onReject="stop"),
            dsl.tool("table", "datamodel_create", {"model": MODEL}),
            dsl.tool("save", "form_save_draft", draft(), out="form"),
            dsl.tool("publish", "form_publish_bundle", {"id": "{{form.id}}"}),
            dsl.tool("row", "form_data_create", row),
        )
    )
    run = Runs(api(teammate)).run("job")
    run.approve()
    assert api(teammate).get("/agent/form-data/page", code="orders").ok()["total"] == 1, run


def test_a_form_is_explained_inspected_and_diagnosed(use, make_table, owner, teammate):
    def causes(code="orders"):
        return " ".join(each.cause for each in diagnose(owner.identity(), "form", code))

    make_table()
    use("form_save_draft", **draft(field("sku", required=True), field("quantity", "number")))
    assert "Did you mean orders?" in causes("order")
    assert "is a draft" in causes()
    use("form_publish_bundle", code="orders")
    assert "Only administrators" in causes()
    allow(teammate, "form:orders:query")
    assert causes() == ""
    use("datamodel_update", tableName="biz_orders", modifyColumns=[column("quantity", "STRING")])
    assert "quantity is a number, which doesn't fit" in causes()
    assert refusal(use, "form_publish_bundle", code="orders").code == "FORM_WIDGET_MISFIT"
    assert refusal(diagnose, teammate.identity(), "form", "orders").status == 403

    inspected = use("form_inspect", code="orders")
    assert (inspected["columnsWithoutField"], len(inspected["faults"])) == (["price"], 1)
    assert {"kind": "member", "name": "teammate", "permissions": ALL_FIVE[:1]} in inspected["holders"]
    [sku] = use("explain_form_rule", code="orders", field="sku")["list"]
    assert {"It is required.", "No two rows may have the same sku."} < set(sku["rules"])
    assert use("widget_contract_get")["total"] == 9
    assert use("widget_contract_get", widget="Checkbox")["list"][0]["columnTypes"] == ["JSON"]
