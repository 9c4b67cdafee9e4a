"""A trigger can be set up, and understood, from the workflow's panel alone."""

import json
import os
import subprocess

from playwright.sync_api import expect

from tests.browser.test_properties import Panel
from tests.support.dsl import echo, workflow
from tests.support.runs import DEFINITIONS
from tests.triggers.support import hook


def test_a_schedule_keeps_what_is_typed_and_reads_back_in_the_members_zone(installation, page):
    panel = Panel(installation, page, workflow(echo("tick"), id="ticking"))
    reading = panel.root.get_by_role("region", name="When it starts")
    panel("How a run starts").select_option(label="Schedule")
    expect(panel("Time zone")).to_have_value("Asia/Shanghai")

    panel.type(panel("Cron expression"), "15 * * * *", "Enter")
    expect(panel("Cron expression")).to_have_value("15 * * * *")
    expect(reading).to_contain_text("At 15 minutes past the hour")
    expect(page.locator(".canvas-terminal.start")).to_contain_text(
        "At 15 minutes past the hour · Asia/Shanghai"
    )
    expect(reading.locator("time")).to_contain_text([":15:00 UTC+8"] * 3)

    panel("Usual schedules").select_option(label="Weekdays at 9:00")
    expect(reading).to_contain_text("At 09:00, Monday through Friday")
    panel("Time zone").fill("new york")
    expect(panel.root.get_by_role("listbox")).to_contain_text("America/New York")
    panel("Time zone").press("Enter")
    expect(reading).to_contain_text("America/New_York")
    panel("Time zone").fill("PST")
    panel("Time zone").press("Enter")
    expect(reading).to_contain_text("America/Los_Angeles")
    panel("Time zone").fill("EST")
    panel("Time zone").press("Enter")
    expect(reading).to_contain_text("America/New_York")
    panel("Time zone").fill("Kolkata")
    panel("Time zone").blur()
    expect(reading.locator("time")).to_contain_text(["09:00:00 UTC+5:30"] * 3)
    expect(reading).to_contain_text("11:30:00 UTC+8")
    assert panel.saved()["trigger"]["config"] == {"cron": "0 9 * * 1-5", "timezone": "Asia/Kolkata"}


def copied(panel, label):
    figure = panel.root.get_by_role("figure", name=label)
    figure.get_by_role("button").dispatch_event("click")
    expect(figure.get_by_role("button")).to_contain_text("Copied")
    return panel.page.evaluate("navigator.clipboard.readText()")


def starts_a_run(line, **variables):
    environment = {"PATH": os.environ["PATH"], **variables}
    done = subprocess.run(["sh", "-c", line], env=environment, capture_output=True, check=True, timeout=30)
    return json.loads(done.stdout)["data"] is not None


def test_a_webhook_is_called_with_what_its_panel_gives(installation, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    panel = Panel(installation, page, workflow(echo("heard"), id="hooked"))
    panel("How a run starts").select_option(label="Webhook")
    assert copied(panel, "Address") == f"{installation.url}/agent/webhook/{panel('Path').input_value()}"
    expect(panel.root).to_contain_text("X-Webhook-Token: the secret")
    panel.press("Generate a secret")
    secret = copied(panel, "Secret for the sender")

    assert secret not in json.dumps(panel.saved())
    expect(panel("Secret")).to_have_value("")
    installation.admin.post(DEFINITIONS + "publish", id=panel.id).ok()
    assert starts_a_run(copied(panel, "curl"))

    page.reload()
    expect(panel.root).to_contain_text("It listens here")
    expect(panel.root).not_to_contain_text(secret)
    line = copied(panel, "curl")
    assert starts_a_run(line, WEBHOOK_SECRET=secret)
    assert not starts_a_run(line, WEBHOOK_SECRET="another")


def test_the_curl_line_of_each_authentication_works_whatever_the_secret_holds(installation, page):
    awkward = """-it's "$HOME" `id` \\ ! 密"""
    secrets = dict.fromkeys(["token", "hmac", "github", "stripe"], awkward) | {"standard": "whsec_AP8rL3g"}
    panel = Panel(installation, page, hook(id="signing"))
    for auth_type, secret in secrets.items():
        installation.runs.publish(
            hook(id=f"by_{auth_type}", path=auth_type, authType=auth_type, secret=secret)
        )
        panel("Path").fill(auth_type)
        panel("Authentication").select_option(auth_type)
        panel("Secret").fill(secret)
        line = panel.root.get_by_role("figure", name="curl").locator("code")
        expect(line).to_contain_text(f"/{auth_type}'")
        assert starts_a_run(line.text_content()), auth_type


def test_a_plug_ins_trigger_is_offered_with_a_form_and_can_be_tried(installation, page):
    panel = Panel(installation, page, workflow(echo("read", "Read {{input.barcode}}"), id="scanning"))
    panel("How a run starts").select_option(label="Barcode scan")
    panel("Barcodes beginning with").fill("47")
    expect(page.locator(".canvas-terminal.start")).to_contain_text("Start: Barcode scan")
    assert panel.saved()["trigger"]["config"] == {"scanner": "dock", "prefix": "47"}

    page.get_by_role("button", name="Try", exact=True).click()
    trial = page.get_by_role("region", name="Trial")
    payload = trial.get_by_role("textbox", name="The trigger's payload")
    expect(payload).to_contain_text('"barcode": ""')
    payload.fill('{"barcode": "4711"}')
    trial.get_by_role("button", name="Start trial").click()
    expect(trial.get_by_role("group", name="Result")).to_contain_text("Read 4711")


def test_a_trigger_of_an_unknown_type_is_shown_as_one(installation, page):
    Panel(
        installation,
        page,
        workflow(echo("read"), id="orphaned", trigger={"type": "gone", "config": {"box": "a"}}),
    )
    expect(page.locator(".canvas-terminal.start")).to_contain_text("Start: Unknown type gone")
