"""A form's pages show and take times in the member's zone."""

import re

import pytest

from agent_platform.tenancy.models import User
from tests.records.test_pages import Filled
from tests.support.records import column

LIST = "/forms/visits"
# New York's clocks showed 01:30 twice on that day.
FIRST, SECOND = "2030-11-03T05:30:00Z", "2030-11-03T06:30:00Z"


@pytest.fixture
def move(owner):
    return lambda zone: User.objects.filter(pk=owner.pk).update(time_zone=zone)


@pytest.fixture
def member(client, owner, move, make_table, make_form):
    table = make_table("biz_visits", column("note"), column("at", "DATETIME"), column("day", "DATE"))
    make_form("visits", table, at={"searchable": True})
    move("America/New_York")
    client.force_login(owner)
    return client


@pytest.fixture
def add(use, member):
    return lambda at: use("form_data_create", code="visits", data={"at": at})["id"]


@pytest.fixture
def stored(use):
    return lambda: [row["at"] for row in use("form_data_page", code="visits")["list"]]


def test_a_time_is_typed_and_shown_by_the_members_clocks_and_a_day_stays_its_day(member, stored):
    assert "In the time zone America/New York." in member.get(LIST + "/add").text

    for typed in "2030-01-31T22:30", "2030-07-31T22:30", "2030-07-31T22:30+02:00":
        member.post(LIST + "/add", {"at": typed, "day": "2030-01-31"})

    assert stored() == ["2030-02-01T03:30:00Z", "2030-08-01T02:30:00Z", "2030-07-31T20:30:00Z"]
    for page in LIST, LIST + "/1", LIST + "/1/delete":
        assert re.search(r">2030-01-31 22:30 UTC-5<.*>2030-01-31<", member.get(page).text, re.DOTALL)
    assert Filled(member.get(LIST + "/2/edit")).values["at"] == ["2030-07-31T22:30:00"]


def test_a_time_that_the_clocks_skip_is_refused(member, stored):
    refused = member.post(LIST + "/add", {"at": "2030-03-10T02:30"})

    assert ("skip this time" in refused.text, stored()) == (True, [])
    assert Filled(refused).values["at"] == ["2030-03-10T02:30"]


def test_a_time_that_the_clocks_show_twice_is_asked_about(member, stored):
    asked = member.post(LIST + "/add", {"at": "2030-11-03T01:30"})
    assert ("show this time twice" in asked.text, stored()) == (True, [])
    choices = re.findall(r'name="which-at" value="([^"]+)"', asked.text)

    for choice in choices:
        member.post(LIST + "/add", {"at": "2030-11-03T01:30", "which-at": choice})
    member.post(LIST + "/add", {"at": "2030-11-04T01:30", "which-at": choices[0]})

    assert stored() == [FIRST, SECOND, "2030-11-04T06:30:00Z"]


@pytest.mark.parametrize(
    "at",
    [FIRST, SECOND, "2030-11-03T06:30:00.000123Z", "1000-01-01T00:00:00Z", "9999-12-31T23:59:00Z"],
)
@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo"])
def test_a_time_that_is_left_alone_keeps_its_instant(member, add, stored, move, at, zone):
    move(zone)
    page = f"{LIST}/{add(at)}/edit"
    opened = Filled(member.get(page)).values

    assert "Nothing in row 1 was changed" in member.post(page, opened, follow=True).text
    assert member.post(page, opened | {"note": "Edited"}).status_code == 302
    assert stored() == [at]


def test_a_page_keeps_the_zone_that_it_was_opened_in(member, add, stored, move):
    page = f"{LIST}/{add('2030-01-31T12:00:00Z')}/edit"
    edit, entry = Filled(member.get(page)).values, Filled(member.get(LIST + "/add")).values
    move("Asia/Tokyo")

    member.post(page, edit | {"note": "Edited"})
    member.post(LIST + "/add", entry | {"at": "2030-01-31T07:00"})

    assert stored() == ["2030-01-31T12:00:00Z"] * 2


def test_a_search_goes_by_the_members_clocks(member, add):
    for at in "2030-01-01T03:00:00Z", "2030-01-01T05:00:00Z", FIRST, SECOND, "2030-11-04T04:59:00Z":
        add(at)

    def ids(phrase):
        page = member.get(LIST, {"q": phrase, "sort": "at"})
        assert page.status_code == 200
        return "".join(re.findall(r'"rows-id"><a [^>]*>(\d+)', page.text))

    expected = {"2029": "1", "2029-12-31": "1", "2030-01": "2", "2030/1/1": "2", "2030-11-03": "345"}
    expected |= {"2030-11-03 01:30": "34", "2030-11-03 01:30 UTC-5": "4", "2029-12-31 22:00 UTC-5": "1"}
    expected |= {"2030-11-04": "", "2030-13": "", "9999": "", "soon": ""}
    assert {phrase: ids(phrase) for phrase in expected} == expected


def test_the_pages_export_is_in_the_members_zone_and_the_apis_in_utc(member, add):
    add(SECOND)

    def exported(address):
        return b"".join(member.get(address).streaming_content).decode()

    assert '"2030-11-03T01:30:00-05:00"' in exported(LIST + "/export")
    assert f'"{SECOND}"' in exported("/agent/form-data/export?code=visits")
