import pytest

from tests.plugin.nodes import Shout
from tests.rules.support import page
from tests.support.dsl import each, echo, gate, node, parallel, script, tool, when

ROWS, FORMS = page("rows"), tool("forms", "form_list")
GET = tool("get", "http_get", {"url": "https://shop.example/"}, "rows")


@pytest.fixture(autouse=True)
def orders(make_form):
    make_form()


def reading(path):
    return echo("reader", "{{" + path + "}}")


def rules(found):
    return [each.split()[0] for each in found]


def test_a_path_is_followed_through_references_arrays_and_nulls_while_the_schema_is_closed(errors, worded):
    wrong = "rows.count", "rows[0]", "rows.total.value", "rows.list.length", "forms.list[-1].title", "rows.n?"
    right = "rows.total", "rows.list[0].sku.at[3]", "forms.list[0].menu", "forms"

    assert {path: errors(ROWS, FORMS, reading(path)) for path in wrong + right} == {
        **{path: ["V35 nodes[2].config.args.text"] for path in wrong},
        **{path: [] for path in right},
    }
    assert worded(FORMS, reading("forms.list[0].mainTabel")) == (
        "reader reads forms.list[0].mainTabel, and forms.list[0], from forms, never has mainTabel. "
        "Did you mean mainTable?"
    )
    assert "Choose from: list, total." in worded(ROWS, reading("rows.data"))
    assert errors(GET, reading("rows.body.any"), echo("header", '{{rows.headers["x-any"]}}')) == []


def test_conditions_items_and_undos_are_checked_too(errors):
    def loop(*body, **keys):
        return each("loop", body, itemsVar="forms.list", indexVar="index", **keys)

    assert errors(ROWS, when("any", "rows.size", "gt", 0, yes="END", no="END")) == [
        "V35 nodes[1].config.branches[0].conditions[0].var"
    ]
    assert rules(errors(FORMS, loop(reading("item.title")))) == ["V35"]
    assert errors(FORMS, loop(echo("a"), collect="{{item.title}}", outputVar="all")) == [
        "V35 nodes[1].config.collect"
    ]
    assert errors(FORMS, loop(reading("item.name"))) == []
    assert errors(each("loop", [reading("item.any")], itemsVar="x")) == []
    form = tool("form", "form_get", {"code": "orders"})
    inner = each("inner", [reading("option.text")], itemsVar="item.options", itemVar="option")
    assert rules(errors(form, each("outer", [inner], itemsVar="form.fields"))) == ["V35"]
    undo = {"compensate_ref": "echo", "before_image": {"text": "{{forms.id}}"}}
    assert errors({**FORMS, "compensation": undo}) == ["V35 nodes[0].compensation.before_image.text"]


def test_a_key_that_any_possible_writer_allows_is_no_error(errors):
    def maybe(writer):
        return when("pick", "x", yes=writer["id"], no="reader"), writer

    status = reading("rows.status")
    assert errors(ROWS, *maybe(GET), status) == []
    assert errors(ROWS, *maybe(script("any", "return 1", "rows")), status) == []
    assert errors(*maybe(ROWS), status, inputs="x rows") == []
    assert errors(ROWS, each("loop", [reading("rows.status?"), GET], times=2)) == []
    assert errors(ROWS, gate("ask", editable=["rows.status"]), status) == []
    assert errors(ROWS, reading("rows[0].list"), variables=[{"key": "rows", "merge": "append"}]) == []
    assert errors({**ROWS, "_links": {"on_error": "reader"}}, reading("rows_error.message?")) == []
    assert rules(errors(GET, ROWS, status)) == ["V35"]
    assert rules(errors(ROWS, *maybe(GET), reading("rows.data"))) == ["V35"]
    assert rules(errors(parallel("both", [ROWS], [echo("other")]), status)) == ["V35"]


def test_a_node_type_can_give_the_schema_of_its_output(errors, monkeypatch):
    part = {"properties": {"parts": {"items": {"$ref": "#"}}}, "additionalProperties": False}
    monkeypatch.setattr(Shout, "schema_of", lambda self, variable: part)
    shout = node("shout", "plugin.shout", text="hey", outputVar="said")

    assert errors(shout, reading("said.parts[0].parts")) == []
    assert rules(errors(shout, reading("said.parts[0].words"))) == ["V35"]


def test_a_page_is_not_an_array_for_a_script_or_an_iteration(errors, worded):
    counting = script("count", "return state.rows.length")

    assert worded(ROWS, counting) == (
        "count takes state.rows for an array, in `state.rows.length`, and it is {list, total}, from rows. "
        "Use state.rows.list."
    )
    assert errors(ROWS, each("loop", [reading("item.id")], itemsVar="rows")) == [
        "V26 nodes[1].config.itemsVar"
    ]
    assert errors(ROWS, script("unwrap", "return state.rows.list", "rows"), counting) == []
    assert errors(ROWS, when("pick", "x", yes="a", no="count"), echo("a", [], "rows"), counting) == []
    assert errors(ROWS, script("broken", "return state.rows.map(")) == ["V22 nodes[1].config.code"]
