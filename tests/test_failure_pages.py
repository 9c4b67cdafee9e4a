"""Requests that fail, as a browser makes them."""

import re
import threading
from contextlib import contextmanager
from html import unescape
from unittest.mock import patch

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, connections, transaction
from django.test import Client

from agent_platform.db.sqlite import write_lock
from agent_platform.tenancy.models import Role, Secret
from agent_platform.tenancy.sessions import end_sessions
from tests.records.test_pages import Filled
from tools.records.tables.naming import physical_name

BROWSER = {"Accept": "text/html,*/*;q=0.8", "Origin": "http://testserver"}
ADD = "/forms/orders/add"


@pytest.fixture
def browser(owner, make_form):
    make_form()
    owner.set_password("long enough")
    owner.save()
    client = Client(enforce_csrf_checks=True, headers=BROWSER)
    client.force_login(owner)
    return client


@pytest.fixture
def skus(use):
    return lambda: [row["sku"] for row in use("form_data_page", code="orders")["list"]]


def submit(browser, page, **typed):
    """Press the button of a page whose only form has an address of its own."""
    address = unescape(re.search(r'<form method="post"[^>]* action="([^"]+)"', page.text)[1])
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text))
    return browser.post(address, hidden | typed)


def log_in(browser, page, password="long enough"):
    return submit(browser, page, username="owner", password=password)


@contextmanager
def locked(table):
    """Another connection holds every row of a table, and this one soon gives up waiting."""
    taken, done, is_sqlite = threading.Event(), threading.Event(), connection.vendor == "sqlite"

    def hold():
        with transaction.atomic(), connections["default"].cursor() as cursor:
            cursor.execute(f"SELECT * FROM {table}" + ("" if is_sqlite else " FOR UPDATE"))
            taken.set()
            done.wait()
        connections.close_all()

    if is_sqlite:
        connection.cursor().execute("PRAGMA busy_timeout = 0")
    connection.lock_wait = 1
    (holder := threading.Thread(target=hold)).start()
    taken.wait()
    try:
        with patch.object(write_lock, "TIMEOUT_SECONDS", 0.1):
            yield
    finally:
        done.set()
        holder.join()
        connection.lock_wait = None
        connection.close()


def test_an_entry_outlasts_a_lost_session_and_a_mistyped_password(browser, owner, skus):
    entry = Filled(browser.get(ADD)).values | {"sku": 'Zürich "1"'}
    end_sessions([owner.pk])

    login = browser.post(ADD, entry)
    assert (login.status_code, "your entry is not saved yet" in login.text) == (401, True)
    asked = log_in(browser, log_in(browser, login, "wrong"))
    assert ("send it as owner" in asked.text, skus()) == (True, [])

    assert [submit(browser, asked).status_code for _twice in range(2)] == [302, 302]
    assert skus() == ['Zürich "1"']


def test_an_entry_outlasts_a_login_in_another_tab_and_the_loss_of_every_cookie(browser, owner, skus):
    entry = Filled(browser.get(ADD)).values | {"sku": "a"}
    browser.cookies.clear()
    login = browser.post(ADD, entry)

    browser.cookies.clear()
    browser.force_login(owner)
    submit(browser, log_in(browser, login))

    assert skus() == ["a"]


def test_a_kept_secret_is_not_readable_in_the_page_and_a_lost_file_is_named(browser, owner):
    add = "/admin/tenancy/secret/add/"
    token = browser.get(add).context["csrf_token"]
    end_sessions([owner.pk])
    entry = {"name": "key", "value": "hunter2-hunter2", "hosts": "example.com", "csrfmiddlewaretoken": token}

    login = browser.post(add, entry | {"file": SimpleUploadedFile("<b>.pdf", b"x")})
    asked = log_in(browser, login)

    assert "hunter2" not in login.text + asked.text
    assert "choose these again: &lt;b&gt;.pdf" in asked.text
    submit(browser, asked)
    assert Secret.rows.of(owner.tenant_id).get().reveal() == "hunter2-hunter2"


def test_a_kept_entry_goes_only_to_its_own_address(browser, owner):
    asked = browser.post(ADD, {"name": "stray"})
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', asked.text))

    assert browser.post("/admin/tenancy/role/add/", hidden).status_code == 400
    assert browser.post(ADD, hidden | {"_unsent": "torn"}).status_code == 400
    assert not Role.rows.of(owner.tenant_id).filter(name="stray")


@pytest.mark.parametrize("origin", ["https://elsewhere.example", "null", ""])
def test_a_form_from_another_site_is_not_offered_again(browser, origin):
    page = browser.post(ADD, {"sku": "a"}, headers={"Origin": origin})

    assert (page.status_code, "did not come from a page of this site" in page.text) == (403, True)
    assert "_unsent" not in page.text


@pytest.mark.parametrize("address", ["/login/", "/admin/login/", "/password/"])
def test_a_password_is_never_kept(browser, address):
    page = browser.post(address, {"username": "owner", "password": "long enough"}, follow=True)

    assert "That page was out of date" in page.text
    assert "_unsent" not in page.text


def test_an_edit_that_meets_a_lock_is_kept_and_can_be_sent_again(browser, owner, use, skus):
    row = use("form_data_create", code="orders", data={"sku": "a"})["id"]
    edit = f"/forms/orders/{row}/edit"
    entry = Filled(browser.get(edit)).values | {"sku": "b"}

    with locked(physical_name(owner.tenant_id, "biz_orders")):
        busy = browser.post(edit, entry)
        as_json = browser.post(edit, entry, headers={"Accept": "application/json"})

    assert (busy.status_code, "The database is busy" in busy.text, skus()) == (503, True, ["a"])
    assert as_json.json()["error"] == "DATABASE_UNAVAILABLE"
    submit(browser, busy)
    assert skus() == ["b"]
