from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from agent_platform import times


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Kolkata", "Asia/Kolkata"),
        ("Asia/Calcutta", "Asia/Kolkata"),
        (" new  york", "America/New_York"),
        ("São Paulo", "America/Sao_Paulo"),
        ("utc", "UTC"),
        ("GMT+8", None),
        ("EST", None),
        ("localtime", None),
        ("../../etc/passwd", None),
    ],
)
def test_a_zone_is_found_as_people_type_it(typed, name):
    assert times.find_zone(typed) == name


@pytest.mark.parametrize(
    ("moment", "zone", "text"),
    [
        (datetime(2030, 1, 1, tzinfo=UTC), "Europe/London", "2030-01-01 00:00:00 UTC"),
        (datetime(2030, 7, 1, tzinfo=UTC), "Europe/London", "2030-07-01 01:00:00 UTC+1"),
        (datetime(2030, 1, 1, tzinfo=UTC), "America/St_Johns", "2029-12-31 20:30:00 UTC-3:30"),
        (datetime(9999, 12, 31, 23, tzinfo=UTC), "Asia/Tokyo", "9999-12-31 23:00:00 UTC"),
    ],
)
def test_a_moment_names_its_offset(moment, zone, text):
    assert times.shown(moment, ZoneInfo(zone)) == text


def test_a_cookie_that_names_no_zone_is_ignored(client, teammate):
    client.force_login(teammate)
    client.cookies["browser_zone"] = "Etc/Unknown"

    assert '<meta name="time-zone" content="UTC">' in client.get("/inbox/").text
    client.cookies["browser_zone"] = "Europe/Kiev"
    assert '<meta name="time-zone" content="Europe/Kyiv">' in client.get("/inbox/").text
