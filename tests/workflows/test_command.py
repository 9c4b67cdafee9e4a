import json
import os
import sys
from dataclasses import dataclass
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tests.manifest.showcase import lending
from tests.support.docs import ROOT
from tests.support.dsl import bell, call, gate, note, script, workflow
from workflows.definitions import operations as definitions
from workflows.models import Definition, Execution

JOB = workflow(script("answer", "return 42"))
STEERING = "\x1b[2J\x9b1m\r\u202e\ud800"


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def command(*arguments, stdin=None, out=None, err=None):
    """`agent-platform workflow …`. Its input is this text, or this file descriptor."""
    out, err, status = out or StringIO(), err or StringIO(), 0
    if not isinstance(stdin, int):
        reading, writing = os.pipe()
        os.write(writing, (stdin or "").encode())
        os.close(writing)
        stdin = reading
    with os.fdopen(stdin) as source, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", source)
        try:
            call_command("workflow", *map(str, arguments), stdout=out, stderr=err)
        except CommandError as error:
            status = error.returncode
            err.write(str(error))
        except SystemExit as ending:
            status = ending.code
    return Outcome(status, out.getvalue(), err.getvalue())


def save(folder, dsl):
    path = folder / "job.json"
    path.write_bytes(dsl if isinstance(dsl, bytes) else json.dumps(dsl, indent=2).encode())
    return path


def versions():
    return list(Definition.rows.across_tenants().order_by("version").values_list("version", "status"))


@pytest.fixture
def file(tmp_path, owner):
    return lambda dsl: save(tmp_path, dsl)


def test_check_gives_each_findings_place_cause_and_fix_and_saves_nothing(file):
    path = file(workflow(gate("ask", message="{{$.nothing}}")))
    outcome = command("check", path)
    [finding] = command("check", path, "--json").json["errors"]
    assert outcome.status == 1
    assert outcome.out.splitlines()[:3] == [
        f"{path}: nodes[0].config.message: error V0",
        "    " + finding["message"],
        "    " + finding["fix"],
    ]
    assert versions() == []


def test_warnings_do_not_fail_check(file):
    outcome = command("check", file({**JOB, "nmae": "x"}))
    assert outcome.status == 0
    assert outcome.out.endswith("0 errors, 1 warning\n")


def test_import_then_export_gives_the_same_json_despite_a_bom_and_crlf(file):
    value = {"z": 2**70, "a": "名\0😀" + STEERING}
    dsl = workflow(script("a", "return 1"), variables=[{"key": "odd", "default": value}])
    path = file(b"\xef\xbb\xbf" + json.dumps(dsl, indent=2).replace("\n", "\r\n").encode())
    assert command("import", path, "--json").json["status"] == "DRAFT"
    assert json.dumps(command("export", "job").json) == json.dumps(dsl)


def test_export_prefers_the_effective_version_to_a_newer_draft(file):
    assert command("import", file(JOB), "--publish").out == "Published job v1.\n"
    command("import", file({**JOB, "name": "Second"}))
    assert command("export", "job").json == JOB
    assert command("export", "job", "--version", 2).json["name"] == "Second"
    assert "It has: 1, 2." in command("export", "job", "--version", 3).err
    assert "Did you mean job?" in command("export", "jbo").err


def test_a_definition_with_errors_may_be_a_draft_but_is_neither_published_nor_run(file):
    path = file(workflow(gate("ask", message="{{$.nothing}}")))
    for arguments in ("import", path, "--publish"), ("run", path):
        outcome = command(*arguments, "--json")
        assert (outcome.status, outcome.json["data"]["errors"][0]["rule"]) == (1, "V0")
    assert versions() == []
    assert command("import", path).status == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b'{\r\n  "id": job\r\n}', "line 2, column 9"),
        (b" " * 5000, "larger than the limit"),
        (b"[]", "is a JSON object"),
    ],
)
def test_a_file_that_cannot_be_read_is_a_one_line_error(file, tmp_path, settings, content, cause):
    settings.AGENT_MAX_DEFINITION_BYTES = 1000
    path = file(content) if content else tmp_path / "absent.json"
    outcome = command("check", path, "--json")
    [line] = outcome.err.splitlines()
    assert outcome.status == 1
    assert line.startswith(f"{path}: ")
    assert cause in outcome.json["msg"]


def test_with_no_tenant_it_says_how_to_make_one(db, tmp_path):
    assert "create_tenant" in command("check", save(tmp_path, JOB)).err


def test_among_several_tenants_one_must_be_named_and_the_others_stay_hidden(file, outsider):
    assert command("import", file(JOB), "--json").json["error"] == "TENANT_REQUIRED"
    assert command("--tenant", "acme", "import", file(JOB)).status == 0
    assert command("export", "job", "--tenant", "acme").status == 0
    assert command("export", "job", "--tenant", "other").status == 1
    assert "no active member" in command("export", "job", "--tenant", "acme", "--user", "outsider").err


def test_a_member_acts_within_their_permissions(file, teammate):
    path = file(JOB)
    for arguments in ("check", path), ("import", path), ("run", path), ("export", "job"):
        assert "AGENT_PERMISSION_DENIED" in command(*arguments, "--user", "teammate").err
    teammate.permissions = ["agent:workflow:run", "agent:workflow:create"]
    teammate.save()
    assert "agent:workflow:publish" in command("run", path, "--user", "teammate").err
    command("import", path, "--publish")
    assert command("run", path, "--user", "teammate", "--json").json["userId"] == teammate.pk


def test_run_publishes_only_what_has_changed_and_runs_the_file_even_beside_a_primary(file, owner):
    for _again in range(2):
        first = command("run", file(JOB), "--json").json
    definitions.set_primary(owner.identity(), first["workflowDefId"])
    for _again in range(2):
        second = command("run", file(workflow(script("answer", "return 43"))), "--json").json
    assert (first["state"], second["state"]) == ({"answer": 42}, {"answer": 43})
    assert versions() == [(1, "PUBLISHED"), (2, "PUBLISHED")]


@pytest.mark.parametrize(
    ("given", "cause"), [("{}", "n is required"), ("[1]", "JSON object"), ("{n: 1}", "column 2")]
)
def test_bad_input_publishes_and_starts_nothing(file, given, cause):
    path = file(workflow(script("a", "return 1"), variables=[{"key": "n", "required": True}]))
    assert cause in command("run", path, "--input", given).err
    assert (versions(), Execution.rows.across_tenants().count()) == ([], 0)


def test_nobodys_text_steers_the_terminal(file):
    name = STEERING.removesuffix("\ud800") + "\nforged"
    asking = gate("ask", name=name, message="{{$.text}}", editable=["text"])
    nodes = asking, note("write", {name: "{{$.text}}"}, name=name), script("fail", "throw state.text")
    path, given = file({**workflow(*nodes, inputs="text"), name: 1}), json.dumps({"text": name})
    for outcome, escape in (
        (command("check", path), "\\u001b"),
        (command("preview", path), "[U+001B]"),
        (command("run", path, "--input", given, stdin="y\n"), "Receipt"),
        (command("run", path, "--input", given, "--json", stdin="y\n"), "Receipt"),
        (command("run", path, "--input", json.dumps({"text": STEERING})), "[U+D800]"),
        (command("export", STEERING), "\\u001b"),
    ):
        shown = outcome.out + outcome.err
        assert escape in shown
        assert shown.replace("\n", "").isprintable()
        assert "\nforged" not in shown


def test_the_quickstarts_workflow_does_what_the_page_says(file):
    dsl = (ROOT / "docs/quickstart.md").read_text().split("```json")[1].split("```")[0]
    path = file(dsl.encode())
    assert command("check", path).out.endswith("0 errors, 0 warnings\n")
    outcome = command("run", path, "--input", '{"price": 200}', "--json", stdin="offer=175\ny\n")
    assert outcome.json["state"]["offer"] == 175


class Terminal(StringIO):
    def isatty(self):
        return True


def test_preview_prints_the_manifest_within_the_width_and_in_colour_only_at_a_terminal(
    file, runs, monkeypatch
):
    path, manifest = file(lending()), runs.manifest(lending())
    assert command("preview", path, "--json").json == manifest
    assert "Will create 1 table" in command("check", path).out
    monkeypatch.setenv("COLUMNS", "50")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    outcome = command("preview", path)
    *card, last = outcome.out.splitlines()
    assert (outcome.status, last) == (0, f"Plan hash: {manifest['planHash']}")
    assert (max(map(len, card)), "\x1b" in outcome.out, "…" in outcome.out) == (50, False, False)
    assert "\x1b[33mNot probed" in command("preview", path, out=Terminal()).out
    assert "\x1b" not in command("--no-color", "preview", path, out=Terminal()).out
    assert versions() == []


def test_preview_fails_where_it_cannot_tell_what_would_change(file):
    blind = command("preview", file(workflow(call("sub", "absent"))))
    assert blind.status == 1
    assert all(part in blind.out for part in ("Could not be fully analysed", "absent", "cannot be published"))
    broken = command("preview", file(workflow(note("a", then="nowhere"))), "--json")
    assert (broken.status, broken.json["error"]) == (1, "WORKFLOW_DSL_INVALID")


def test_an_irreversible_step_without_a_gate_needs_the_previewed_hash_or_a_yes(file, runs):
    runs.publish(workflow(bell("ring"), id="child"))
    path = file(workflow(call("sub", "child")))
    stale = command("preview", path, "--json").json["planHash"]
    runs.publish(workflow(bell("ring", "loudly"), id="child"))
    refused = command("run", path, "--json", stdin="y\n")
    assert (refused.status, refused.json["error"]) == (1, "PLAN_HASH_REQUIRED")
    assert "loudly" in refused.err
    assert command("run", path, "--plan-hash", stale, "--yes", "--json").json["error"] == "PLAN_CHANGED"
    assert "64 characters" in command("run", path, "--plan-hash", "").err
    assert (len(versions()), Execution.rows.across_tenants().count()) == (2, 0)
    assert command("run", path, "--plan-hash", f" {refused.json['data']['planHash'].upper()}").status == 0
    assert command("run", path, "--yes").out.count("loudly") == 3  # The manifest, the step and the receipt.


def test_a_file_with_a_webhooks_secret_is_published_again_only_if_that_or_a_sub_workflow_changes(file, runs):
    def version_run(secret):
        hook = {"type": "webhook", "config": {"path": "orders-in", "authType": "token", "secret": secret}}
        path = file(workflow(call("sub", "child"), trigger=hook))
        plan_hash = command("preview", path, "--json").json["planHash"]
        return command("run", path, "--plan-hash", plan_hash, "--input", '{"webhook": {}}', "--json").json[
            "workflowVersion"
        ]

    runs.publish({**JOB, "id": "child"})
    assert [version_run(letter * 32) for letter in "aab"] == [1, 1, 2]
    runs.publish({**JOB, "id": "child"})
    assert version_run("b" * 32) == 3
