"""A member's time zone starts as their browser's, and is then theirs to choose."""

from datetime import datetime
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.support.dsl import echo, workflow
from tests.support.installation import PASSWORD
from tests.system.remote import settled


def test_the_zone_starts_as_the_browsers_and_stays_as_chosen(installation, browse):
    installation.member("traveller", "agent:workflow:query")
    run = installation.runs.start(workflow(echo("only", 1), id="zoned"))
    began = datetime.fromisoformat(settled(run)["beginTime"])

    def expect_times_in(page, zone, offset):
        page.goto(f"/runs/{run.id}")
        local = began.astimezone(ZoneInfo(zone))
        expect(page.get_by_role("main")).to_contain_text(f"{local:%Y-%m-%d %H:%M:%S} {offset}")

    page = browse(installation.url, "traveller", PASSWORD, timezone_id="Asia/Calcutta")
    expect_times_in(page, "Asia/Kolkata", "UTC+5:30")

    page.get_by_text("traveller", exact=True).click()
    page.get_by_role("link", name="Time zone: Kolkata").click()
    page.get_by_role("combobox", name="Time zone").fill("Atlantis")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("main")).to_contain_text("There is no time zone “Atlantis”")
    page.get_by_role("combobox", name="Time zone").fill("sao paulo")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("main")).to_contain_text("UTC-3")

    elsewhere = browse(installation.url, "traveller", PASSWORD, timezone_id="Asia/Tokyo")
    expect_times_in(elsewhere, "America/Sao_Paulo", "UTC-3")
