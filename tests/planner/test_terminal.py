import os

import pytest

from agent_platform.tenancy.models import User
from tests.planner.conftest import BROKEN, SIMPLE, USE, loans
from tests.support.dsl import gate, note, script, tool, workflow
from tests.support.provider import outage
from tests.support.runs import meanwhile, notes
from tests.support.servers import Hang
from tests.workflows.test_command import STEERING, command, save, versions
from tests.workflows.test_command_run import Watched
from workflows.models import Execution

NIGHTLY = workflow(note("tick")) | {"trigger": {"type": "schedule", "config": {"cron": "@daily"}}}
RUN_IT = "Publish and run it? [y/n]"


@pytest.fixture
def plan(owner, model):
    """`plan("--input", "{}", answers={question: line})` types each line once its question has been shown."""

    def typing(keys, out, answers):
        for question, line in answers.items():
            out.shows(question)
            os.write(keys, line.encode())

    def plan(*more, answers=None, ahead=""):
        out = Watched()
        if answers is None:
            return command("plan", "Do the job", *more, stdin=ahead, out=out)
        keys, device = os.openpty()
        os.write(keys, ahead.encode())
        err = Watched()
        with meanwhile(lambda: command("plan", "Do the job", *more, stdin=device, out=out, err=err)) as ended:
            try:
                typing(keys, err if "--json" in more else out, answers)
            except BaseException:
                os.write(keys, b"\x04")
                raise
        os.close(keys)
        return ended[0]

    return plan


def nothing_began():
    return versions() == [(1, "DRAFT")] and not Execution.rows.across_tenants().exists()


def test_it_shows_the_rounds_the_draft_and_the_manifest_and_runs_after_a_yes(plan, provider, use):
    provider.reply(*outage(), loans(widget="calendar"), loans())

    outcome = plan(answers={RUN_IT: "y\n"})

    shown = ["Round 1: ", "503", "Round 2: The draft has", "calendar", "Round 3: The draft passed"]
    shown += ["Equipment loans, saved as the draft wf_plan_", "| Creates a table", "form_save_draft"]
    shown += ["biz_loans", RUN_IT, "Published wf_plan_", "ok      publish", "ended as SUCCEEDED"]
    places = [outcome.out.index(each) for each in shown]
    assert (outcome.status, places, versions()) == (0, sorted(places), [(1, "PUBLISHED")])
    assert use("form_data_create", code="loans", data={"equipment": "Drill"})["id"] == 1


@pytest.mark.parametrize("answer", ["n\n", "\x04"])
def test_only_a_yes_to_the_question_runs_it_and_not_one_that_was_typed_ahead(plan, provider, answer):
    provider.reply(SIMPLE)
    assert plan(ahead="y\n", answers={RUN_IT: answer}).status == 0
    assert nothing_began()


def test_without_a_terminal_the_draft_is_kept_and_the_printed_commands_run_it(plan, provider, tmp_path):
    provider.reply(workflow(note("done")))

    outcome = plan(ahead="y\n")

    assert (outcome.status, nothing_began()) == (0, True)
    export, run = (line.split()[2:] for line in outcome.out.splitlines()[-2:])
    assert (command(run[0], save(tmp_path, command(*export[:-2]).json)).status, notes()) == (0, ["done"])


def test_it_asks_for_the_input_that_is_missing_and_then_at_the_gates(plan, provider):
    kinds = {"given": "number", "limit": "number", "code": "string", "anything": None}
    variables = [{"key": key, "type": kind, "required": True} for key, kind in kinds.items()]
    provider.reply(workflow(gate("ask")) | {"variables": variables})
    answers = {
        "limit (number):": '"5"\n',
        "of type number": "5\n",
        "code (string):": "\n",
        "is required": "007\n",
    }
    answers |= {"anything:": "[1]\n", RUN_IT: "y\n", "Approve?": "n\n"}

    outcome = plan("--input", '{"given": 1}', "--json", answers=answers)

    run = outcome.json["execution"]
    assert (outcome.status, outcome.json["status"], run["status"]) == (1, "PUBLISHED", "REJECTED")
    assert [run["state"][key] for key in kinds] == [1, 5, "007", [1]]
    assert outcome.json["executionId"] == run["id"]


def test_a_draft_with_a_trigger_is_only_published_unless_it_is_given_an_input(plan, provider):
    provider.reply(NIGHTLY, NIGHTLY)

    outcome = plan(answers={"Publish it? It then starts by itself.": "y\n"})

    assert (outcome.status, versions(), notes()) == (0, [(1, "PUBLISHED")], [])
    assert "@daily" in outcome.out
    assert (plan("--input", "{}", answers={"also starts by itself": "y\n"}).status, notes()) == (0, ["tick"])


def test_nobody_is_asked_to_confirm_what_would_be_refused(plan, provider, tenant):
    User.objects.create_user("buyer", tenant=tenant, permissions=[USE])
    provider.reply(SIMPLE | {"trigger": NIGHTLY["trigger"]})
    provider.reply(SIMPLE | {"variables": [{"key": "n", "type": "number"}]})

    forbidden, invalid = plan("--user", "buyer", answers={}), plan("--input", '{"n": "1"}', answers={})

    assert (forbidden.status, invalid.status) == (1, 1)
    assert "agent:workflow:publish" in forbidden.err and "n must be of type number" in invalid.err
    assert "[y/n]" not in forbidden.out + invalid.out


def test_it_revises_the_newest_version(plan, provider, runs):
    runs.publish(SIMPLE | {"id": "job"})
    runs.draft(workflow(script("newer", "return 2"), id="job"))
    provider.reply(SIMPLE)

    draft = plan("--revise", "job", "--json").json

    assert (draft["code"], draft["version"], draft["status"], "execution" in draft) == (
        "job",
        3,
        "DRAFT",
        False,
    )
    assert "newer" in provider.chats[0]["messages"][-1]["content"]


def test_a_mistaken_command_costs_no_call_and_a_failed_plan_keeps_nothing(plan, provider, teammate):
    mistakes = ["--input", "[1]"], ["--revise", "nothing"], ["--user", "teammate"]
    errors = [plan(*each, "--json").json["error"] for each in mistakes]
    assert errors == ["WORKFLOW_INPUT_INVALID", "WORKFLOW_DEF_NOT_FOUND", "AGENT_PERMISSION_DENIED"]
    assert provider.chats == []

    provider.reply(BROKEN, BROKEN, {"refusal": "No tool sends faxes."})
    failed, refused = plan(), plan()
    assert (failed.status, refused.status, versions()) == (1, 1, [])
    assert "Choose another model" in failed.err and "No tool sends faxes." in refused.err


def test_the_models_text_cannot_steer_the_terminal(plan, provider):
    # A lone surrogate makes a definition invalid, so only the rejected reply has one.
    words = STEERING.removesuffix("\ud800") + "\nRound 9: forged"
    named = workflow(script("one", "return 1") | {"name": words}) | {"name": words, "description": words}
    provider.reply(workflow(tool("call", words)) | {"name": STEERING}, named)

    outcome = plan()

    assert (outcome.status, outcome.err) == (0, "")
    assert not set(outcome.out) & set("\x1b\x9b\r\u202e\ud800")
    assert "Round 2: The draft passed" in outcome.out
    assert "forged" in outcome.out and "\nRound 9" not in outcome.out


def test_ctrl_c_while_the_model_is_asked_keeps_nothing(plan, provider, ctrl_c):
    provider.reply(hang := Hang())

    def interrupt():
        hang.wait()
        ctrl_c()

    with meanwhile(interrupt):
        assert (plan().status, versions()) == (130, [])
