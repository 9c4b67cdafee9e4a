import json
import shutil

import pytest
from django.core.management import call_command
from django.utils.translation import gettext

from agent_platform.hints import fields_of
from agent_platform.tenancy.models import User
from agent_platform.tenancy.secrets import store_secret
from tests.support.docs import ROOT
from tests.support.dsl import echo, gate, note, tool, workflow
from tests.support.records import column
from tools.registry import TOOLS, marked_args
from workflows import demo, names
from workflows.designer import node_schemas
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.dsl.reader import read
from workflows.management.commands.makemessages import words

CATALOG, CARD = "/agent/workflow-def/name-catalog", "/agent/workflow/card"
MARKUP = "<img src=x onerror=alert(1)>"


def by(key, entries):
    return {entry[key]: entry for entry in entries}


def all_schemas(translate=gettext):
    found = node_schemas.describe(translate)
    tools = [names.describe_tool(each, translate) for each in TOOLS.values() if each.title]
    entries = [each for each in found["nodes"] + found["triggers"] if "plugin." not in each["type"]] + tools
    return entries, [each["schema"] for each in entries] + [
        found["node"],
        found["variable"],
        found["settings"],
    ]


def at(value, path):
    if not path:
        return [] if value is None else [value]
    parts = value if path[0] == "*" else [value.get(path[0])]
    return [found for part in parts for found in at(part, path[1:])]


def test_a_plug_in_that_declares_nothing_gets_a_place_in_the_palette_and_a_form(api, owner, teammate):
    assert api(teammate).get("/agent/workflow-def/node-io-contract").status == 403
    nodes = by("type", api(owner).get("/agent/workflow-def/node-io-contract").ok()["nodes"])
    assert nodes.keys() == NODE_TYPES.keys()
    shout = nodes["plugin.shout"]
    form = {key: (field["title"], field.get("x-widget")) for key, field in fields_of(shout.pop("schema"))}
    assert form == {
        "text": ("Text", "template"),
        "marks": ("Marks", None),
        "outputVar": ("Output var", "variable"),
    }
    assert shout == {
        "type": "plugin.shout",
        "title": "Shout",
        "description": "Writes a text in capitals.",
        "icon": "extension",
        "group": "other",
        "starter": {"text": ""},
        "block": None,
        "hasInnerSteps": False,
        "takesRetry": True,
        "routes": [],
        "outputs": [{"key": "outputVar", "default": "shouted"}],
    }


def test_the_contract_finds_the_same_routes_members_and_outputs_as_the_engine():
    types = by("type", node_schemas.describe()["nodes"])
    choice = {"id": "c", "type": "condition.llm", "config": {"prompt": "?", "choices": ["a"], "default": "b"}}
    for dsl in [*demo.examples().values(), {"nodes": [choice], "edges": []}]:
        raw = by("id", dsl["nodes"])
        for node in read(dsl)[0].nodes.values():
            told, config = types[raw[node.id]["type"]], raw[node.id]["config"]
            routes = {route for path in told["routes"] for route in at(config, path)}
            assert routes == set(node.config.routes() or ())
            block = told["block"]
            lists = [] if not block else config[block["key"]] if block["many"] else [config[block["key"]]]
            assert lists == [ids for _place, ids in node.config.blocks()]
            written = set()
            for output in told["outputs"]:
                written |= {config.get(output.get("key"), output.get("default"))}
                written |= {*config.get(output.get("keysOf"), ()), output.get("name", "").format(id=node.id)}
            assert written - {None, ""} == set(node.config.outputs(node.id))


def test_every_field_has_words_in_the_readers_language_and_every_picker_has_its_list(api, owner):
    entries, schemas = all_schemas(lambda text: f"«{text}")
    lists = api(owner).get(CATALOG).ok()
    for part in entries + [field for schema in schemas for _key, field in fields_of(schema)]:
        said = [part["title"], part["description"], *part.get("x-labels", {}).values()]
        assert {text.count("«") for text in said} == {1}, part
        # HTTP's methods are the same in every language.
        if "x-labels" in part or "POST" not in part.get("enum", ["POST"]):
            choices = [part["const"]] if "const" in part else part.get("enum", part["x-labels"])
            assert part["x-labels"].keys() == set(choices)
    assert {name for schema in schemas for _path, name in marked_args(schema, "x-names")} <= lists.keys()
    for shape in (each for schema in schemas for each in [schema, *schema.get("$defs", {}).values()]):
        for field in shape["properties"].values():
            siblings = {field.get(f"x-{what}-from") for what in ("tool", "fields", "type")} - {None}
            assert siblings | field.get("x-when", {}).keys() <= shape["properties"].keys()
    for entry in entries:
        assert entry.get("starter", {}).keys() <= entry["schema"]["properties"].keys()


def test_hints_stay_out_of_the_schemas_that_models_get():
    plain = [kind.model_json_schema() for kind in NODE_TYPES.values()] + [
        t.args_schema for t in TOOLS.values()
    ]
    for hint in "x-widget", "x-advanced", "x-labels", "Save the result as":
        assert (hint in json.dumps(all_schemas()[1]), hint in json.dumps(plain)) == (True, False)


@pytest.mark.skipif(not shutil.which("xgettext"), reason="Needs GNU gettext.")
def test_makemessages_collects_the_words_of_what_is_declared_under_its_directory(tmp_path, monkeypatch):
    assert {"Ask a model", "is at least", "Add a row", "Webhook", "If a run fails"} <= set(words(ROOT))
    assert {"What to shout.", "Ask a model"} & set(words(ROOT / "tests/plugin")) == {"What to shout."}
    (tmp_path / "locale").mkdir()
    (tmp_path / "shop.py").write_text('_("Shelf")\n')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("workflows.management.commands.makemessages.words", lambda root: ['A "b"', "Shelf"])
    call_command("makemessages", locale=["de"], verbosity=0)
    catalog = (tmp_path / "locale/de/LC_MESSAGES/django.po").read_text()
    assert (catalog.count('msgid "Shelf"'), catalog.count('msgid "A \\"b\\""')) == (1, 1)


def test_the_catalog_names_the_tenants_own_things_to_those_who_may_know_them(
    api, owner, outsider, runs, make_table, make_form
):
    options = {"widget": "select", "options": [{"label": "Large", "value": "l"}], "required": True}
    make_form("orders", make_table("biz_orders", column("size"), column("count", "INT")), size=options)
    store_secret(owner.tenant_id, "crm", "the secret's value")
    runs.publish(workflow(echo("a"), id="live"))
    runs.draft(workflow(echo("a"), id="unfinished"))

    def listed(user):
        found = api(user).get(CATALOG).ok()
        assert "the secret's value" not in json.dumps(found)
        kinds = "forms", "tables", "workflows", "secrets", "members"
        return [[entry["name"] for entry in found[kind]] for kind in kinds]

    assert listed(owner) == [["orders"], ["biz_orders"], ["live"], ["crm"], ["owner"]]
    assert listed(outsider) == [[], [], [], [], ["outsider"]]
    reader = User.objects.create_user("reader", tenant=owner.tenant, permissions=["agent:workflow:query"])
    assert listed(reader) == [[], [], ["live"], [], []]

    found = api(owner).get(CATALOG).ok()
    assert found["forms"][0]["schema"] == {
        "type": "object",
        "properties": {
            "size": {"title": "Size", "enum": ["l"], "x-labels": {"l": "Large"}},
            "count": {"title": "Count", "type": "integer"},
        },
        "required": ["size"],
    }
    tools = by("name", found["tools"])
    add, fields = tools["form_data_create"], tools["form_data_create"]["schema"]["properties"]
    assert (add["title"], add["riskLevel"], "id" in add["outputSchema"]["properties"]) == (
        "Add a row",
        "LOW",
        True,
    )
    assert (fields["code"]["x-names"], fields["data"]["x-fields-from"]) == ("forms", "code")
    # A new form's code is typed, and its table is picked.
    assert list(marked_args(tools["form_save_draft"]["schema"], "x-names")) == [(("mainTable",), "tables")]


def test_any_member_gets_the_card_of_a_manifest_or_a_receipt_with_its_values_as_text(api, teammate, runs):
    dsl = workflow(gate("ask"), note("write", MARKUP, name=MARKUP))
    run = runs.run(dsl)
    frozen = run.wait_at()["manifest"]
    receipt = runs.client.get("/agent/workflow/execution/receipt", id=run.approve().id).ok()
    for body in {"manifest": runs.manifest(dsl)}, {"manifest": frozen}, {"receipt": receipt}:
        html = api(teammate).post(CARD, body).ok()
        assert ("manifest-changes" in html, "&lt;img" in html, "<img" in html) == (True, True, False)
    assert api(None).post(CARD, {"manifest": frozen}).status == 401


def test_a_body_that_is_no_manifest_is_refused(api, owner, runs, make_form):
    good = runs.manifest(
        workflow(tool("add", "form_data_create", {"code": make_form(), "data": {"sku": "a"}}))
    )
    bodies = [{}, [], b"{", {"manifest": "x"}, {"receipt": good}, {"manifest": good | {"riskLevel": "NONE"}}]
    assert [api(owner).post(CARD, body).status for body in bodies] == [400] * 6


def test_a_detail_that_makes_no_sense_is_drawn_as_plain_values(api, owner, runs):
    manifest = runs.manifest(workflow(note("write")))
    manifest["changes"][0] |= {"detailType": "form.publish", "detail": {"grants": [{"permissions": 1234}]}}
    html = api(owner).post(CARD, {"manifest": manifest}).ok()
    assert ("grants › 1 › permissions" in html, "1234" in html) == (True, True)
