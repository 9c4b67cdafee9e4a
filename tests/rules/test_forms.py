from tests.rules.support import draft, field, new_table, summary
from tests.support.dsl import gate, parallel, tool, when, workflow
from tests.support.records import column
from tests.support.runs import Runs

OPTIONS = [{"label": "A", "value": "a"}]


def patch(*fields, node_id="patch", **args):
    args = args or {"code": "orders"}
    return tool(node_id, "form_update", {**args, "patch": {"formFields": list(fields)}})


def alter(name, table="biz_orders"):
    return tool("alter", "datamodel_update", {"tableName": table, "addColumns": [column(name)]})


def rules(found):
    return [each.split()[0] for each in found]


def test_a_field_needs_a_column_whatever_else_is_a_template(errors, worded, make_table):
    make_table()
    fields = (
        field("sku", title="{{x}}"),
        field("{{x}}"),
        "{{x}}",
        field("cost", "{{x}}"),
        field("n", column="N"),
    )

    assert errors(draft("biz_orders", *fields, name="{{x}}", code="{{x}}")) == [
        "V6 nodes[0].config.args.fields[3].field",
        "V6 nodes[0].config.args.fields[4].column",
    ]
    assert "Did you mean price?" in worded(draft("biz_orders", field("prize")))
    assert errors(draft(" BIZ_orders", field("cost", column=" Price "), field("n", column="{{x}}"))) == []
    assert errors(draft("{{x}}", field("cost"))) == []
    assert errors(alter("unit_cost"), draft("biz_orders", field("unitCost"))) == []
    assert errors(alter("{{x}}"), draft("biz_orders", field("cost"))) == []
    assert rules(errors(parallel("both", [alter("cost")], [draft("biz_orders", field("cost"))]))) == ["V6"]


def test_the_table_that_the_workflow_creates_counts_even_if_the_dry_run_cannot_make_it(errors):
    table, form = new_table(tableComment="{{x}}"), draft("biz_loans", field("due"))

    assert errors(table, form) == ["V30 nodes[1].config.args.fields[0].field"]
    assert rules(errors(table, draft("{{table.tableName}}", field("due")))) == ["V30"]
    later = patch(field("due"), id="{{form.id}}")
    assert rules(errors(table, draft("biz_loans", field("item")), later)) == ["V30"]
    assert errors(table, alter("due", "biz_loans"), form) == []
    assert errors(new_table("biz_loans", "item", "{{x}}"), form) == errors(new_table("{{x}}"), form) == []


def test_columns_that_are_added_on_different_paths_all_count(errors, make_table):
    make_table()
    both = parallel("both", [alter("cost")], [alter("due") | {"id": "other"}])

    assert errors(both, draft("biz_orders", field("cost"), field("due"), field("fee"), name="{{x}}")) == [
        "V6 nodes[3].config.args.fields[2].field"
    ]


def test_a_table_may_be_altered_under_the_name_that_an_earlier_step_returns(errors):
    steps = new_table(tableComment="{{x}}"), alter("due", "{{table.tableName}}")

    assert errors(*steps, draft("biz_loans", field("due"), field("fee"))) == [
        "V30 nodes[2].config.args.fields[1].field"
    ]


def test_a_widget_must_be_known_and_a_choice_needs_options(errors, worded):
    def form(*fields):
        return draft("{{x}}", *fields)

    assert errors(form(field("a", "dropdown"), field("{{x}}", " Radio ", options=[]))) == [
        "V29 nodes[0].config.args.fields[0].widget",
        "V29 nodes[0].config.args.fields[1].options",
    ]
    assert "Did you mean select?" in worded(form(field("a", "selct")))
    assert errors(form(field("a", "select", options="{{x}}"), field("b", "radio", options=OPTIONS))) == []


def test_a_patch_is_judged_with_what_the_form_has_by_then(errors, make_form):
    make_form(sku={"widget": "select", "options": OPTIONS})
    radio = {"field": "price", "widget": "radio", "title": "{{x}}"}
    offer = patch({**radio, "options": [{"label": "One", "value": 1}]}, node_id="offer")

    assert errors(patch(radio)) == ["V29 nodes[0].config.args.patch.formFields[0].options"]
    assert errors(patch(field("cost", title="{{x}}"))) == [
        "V6 nodes[0].config.args.patch.formFields[0].field"
    ]
    assert rules(errors(patch({"field": "sku", "options": []}))) == ["V29"]
    assert rules(errors(patch({"field": "sku", "widget": "list"}, code="{{x}}"))) == ["V29"]
    assert errors(patch({"field": "sku", "widget": "radio"}, {"field": "price", "remove": True})) == []
    assert errors(offer, patch(radio)) == errors(patch(radio, code="{{x}}")) == []
    assert errors(when("pick", "x", yes="offer", no="patch"), offer, patch(radio)) == []


def test_a_menu_and_a_role_must_exist_whatever_else_is_a_template(errors, worded, tenant, owner, sales_menu):
    role = owner.roles.create(tenant=tenant, name="Buyers")

    def publish(menu, *ids):
        return tool("a", "form_publish_bundle", {"code": "{{x}}", "parentMenuName": menu, "roleIds": ids})

    assert errors(publish("Sale", "{{x}}", role.pk, 0)) == [
        "V27 nodes[0].config.args.parentMenuName",
        "V27 nodes[0].config.args.roleIds",
    ]
    assert f"Choose from: {role.pk} (Buyers)." in worded(publish("{{x}}", 0))
    assert errors(publish(" sales ", role.pk)) == []


def test_one_mistake_is_one_finding_and_the_dry_run_reports_the_rest(runs, errors, make_form):
    make_form()

    assert rules(errors(draft("biz_orders", field("sku", "select", option=OPTIONS)))) == ["V21"]
    assert rules(errors(draft("biz_orders", field("no name")))) == ["V21"]
    assert rules(errors(new_table("biz_loans", "it em"), draft("biz_loans", field("item")))) == ["V21"]
    assert rules(errors(patch({"field": "prize", "title": "Price"}))) == ["V4"]
    assert rules(errors(draft("biz_nothing", field("sku")))) == ["V4"]
    rest, exact = runs.validate(workflow(draft("biz_orders", field("cost"), field("sku", "date"))))["errors"]
    assert (rest["rule"], "sku is a date" in rest["message"], "cost" in rest["message"]) == (
        "V4",
        True,
        False,
    )
    assert (exact["rule"], "cost" in exact["message"]) == ("V6", True)


def test_a_taken_name_that_would_fail_the_step_stays_an_error_once_the_workflow_has_run(runs, make_table):
    make_table()
    dsl = workflow(gate("ask"), new_table("biz_orders"))

    assert summary(runs.validate(dsl)) == ["V5 E table"]
    runs.run(workflow(gate("ask")))
    assert summary(runs.validate(dsl)) == ["V4 E table"]


def test_columns_and_menus_are_not_shown_to_one_who_may_not_use_the_tool(
    api, teammate, make_form, sales_menu
):
    teammate.roles.create(tenant=teammate.tenant, name="Readers", permissions=["agent:workflow:query"])
    publish = tool("publish", "form_publish_bundle", {"code": make_form(), "parentMenuName": "Sale"})
    dsl = workflow(gate("ask"), draft("biz_orders", field("prize")), patch(field("prize")), publish)

    assert summary(Runs(api(teammate)).validate(dsl)) == ["V4 E form", "V4 E patch", "V4 E publish"]
