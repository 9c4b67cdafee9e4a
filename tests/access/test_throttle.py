import pytest
from django.db import connection
from django.test import Client

from agent_platform.tenancy import throttle
from agent_platform.tenancy.models import LoginAttempt
from tests.support.runs import at_once

PASSWORD = "a long password"
IN, WRONG, THROTTLED = 302, 200, 429


@pytest.fixture(autouse=True)
def _passwords(owner, teammate):
    for user in owner, teammate:
        user.set_password(PASSWORD)
        user.save()


def post(name="owner", password=PASSWORD, *, at="192.0.2.1", url="/login/", browser=None, **headers):
    form = {"username": name, "password": password}
    return (browser or Client()).post(url, form, REMOTE_ADDR=at, headers=headers)


def log_in(*args, **more):
    return post(*args, **more).status_code


def guess(times, name="owner", **more):
    assert [log_in(name, "guess", **more) for _ in range(times)] == [WRONG] * times


@pytest.mark.parametrize("name", ["owner", "nobody"])
def test_five_failures_close_both_doors_for_a_time_that_further_tries_do_not_lengthen(later, name):
    guess(3, name)
    guess(2, name, url="/admin/login/")
    later(minutes=10)
    for url in ["/login/", "/admin/login/"] * 3:
        refused = post(name, url=url)
        assert (refused.status_code, "Try again in 5 minutes." in refused.text) == (THROTTLED, True)
        assert 240 < int(refused["Retry-After"]) <= 300
    assert (log_in("teammate"), log_in(name, "guess", at="192.0.2.2")) == (IN, WRONG)
    later(minutes=5)
    assert log_in(name) == (IN if name == "owner" else WRONG)
    assert LoginAttempt.objects.count() < 5


def test_a_login_clears_its_own_failures_and_no_others():
    guess(4)
    guess(4, "teammate")
    assert log_in() == IN
    guess(4)
    guess(1, "teammate")
    assert (log_in(), log_in("teammate")) == (IN, THROTTLED)


def test_strangers_at_many_addresses_cannot_keep_a_member_from_their_own_browser():
    own, teammates = Client(), Client()
    assert (log_in(browser=own), log_in("teammate", browser=teammates)) == (IN, IN)
    own.post("/logout/")
    for number in range(throttle.FOR_NAME // 5):
        guess(5, at=f"192.0.2.{number}")
    assert log_in(at="198.51.100.1") == log_in(at="198.51.100.1", browser=teammates) == THROTTLED
    assert log_in(browser=own) == IN
    guess(5, browser=own)
    assert log_in(browser=own) == THROTTLED


def test_one_network_cannot_try_every_name():
    for number in range(throttle.FOR_ADDRESS):
        guess(1, f"name{number}", at=f"2001:db8::{number}")
    assert (log_in(at="2001:db8::ffff"), log_in(at="2001:db8:0:1::1")) == (THROTTLED, IN)


def test_only_a_trusted_proxy_may_say_who_is_asking(settings):
    settings.AGENT_TRUSTED_PROXIES = ["10.0.0.0/8"]
    guess(5, at="10.0.0.5", x_forwarded_for="192.0.2.1")
    assert log_in(at="10.0.0.6", x_forwarded_for="192.0.2.2, 192.0.2.1") == THROTTLED
    assert log_in(at="192.0.2.1", x_forwarded_for="192.0.2.2") == THROTTLED
    assert log_in(at="10.0.0.5", x_forwarded_for="192.0.2.2") == IN


def test_no_spelling_of_a_name_gets_past_its_limit():
    guess(5)
    # SQLite takes the last two for other names.
    other = THROTTLED if connection.vendor == "mysql" else WRONG
    assert list(map(log_in, [" owner ", "ｏwner", "OWNER", "ówner"])) == [THROTTLED, THROTTLED, other, other]


def test_guesses_at_the_same_moment_get_no_more_tries():
    guess(3)
    statuses = at_once(*[lambda: log_in("owner", "guess")] * 8)
    assert statuses.count(THROTTLED) >= 6
