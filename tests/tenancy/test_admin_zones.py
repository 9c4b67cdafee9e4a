"""The admin shows and takes times in the member's zone."""

from datetime import UTC, datetime

import pytest

from agent_platform import clock
from agent_platform.llm.models import LanguageModel, ModelPrice, Quota
from tests.access.world import add
from tests.tenancy.test_admin import edit

PRICES = "/admin/llm/modelprice/"


@pytest.fixture
def admin(browser, owner):
    owner.time_zone = "Asia/Kolkata"
    owner.save()
    return browser(owner)


def test_a_time_is_taken_and_shown_in_the_members_zone(admin, owner):
    model = add(LanguageModel, owner, name="main", base_url="https://models.example", provider_model="big")
    typed = {"effective_time_0": "2030-02-01", "effective_time_1": "03:00"}
    admin.post(f"{PRICES}add/", {"model": model.pk, "input_price": 1, "output_price": 1, **typed})

    assert ModelPrice.rows.of(owner.tenant_id).get().effective_time == datetime(
        2030, 1, 31, 21, 30, tzinfo=UTC
    )
    page = admin.get(PRICES).text
    assert "Feb. 1, 2030, 3 a.m." in page
    assert "Times are in Asia/Kolkata (UTC+5:30)" in page


def test_a_quota_says_when_it_starts_again_for_this_member(admin, owner, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: datetime(2030, 1, 15, 23, tzinfo=UTC))
    quota = add(Quota, owner, token_limit=1)
    page = admin.get(f"/admin/llm/quota/{quota.pk}/change/").text
    assert "The next day begins 2030-01-16 05:30 UTC+5:30" in page
    assert "2030-02-01 05:30 UTC+5:30" in page


def test_a_members_zone_is_set_on_their_page(admin, teammate):
    assert "There is no time zone" in edit(admin, teammate, time_zone="Atlantis").text
    edit(admin, teammate, time_zone="new york")
    assert teammate.time_zone == "America/New_York"
