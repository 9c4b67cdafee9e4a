"""A published form's pages, as a member who isn't staff uses them."""

import re
from html.parser import HTMLParser

import pytest
from django.test import Client

from tests.records.test_forms import ALL_FIVE, allow, draft, field, live
from tests.support.records import STAMPS, column, unique
from tests.support.runs import at_once
from tools.records import rows, tasks
from tools.records.models import Menu, Submission
from tools.records.tables import locks

LIST = "/forms/orders"
EVERYTHING = {
    "sku": "A-1",
    "note": "two\nlines",
    "price": "12345678901234567890.1234",
    "urgent": True,
    "due": "2030-01-31",
    "at": "2030-01-31T09:30:17Z",
    "size": 2,
    "colour": "red",
    "tags": ["a", "b"],
    "extra": {"n": [1, None]},
}


class Filled(HTMLParser):
    """What a browser would send from a page that nobody has touched."""

    def __init__(self, response):
        super().__init__()
        self.values, self._name = {}, None
        self.feed(response.text.partition("<main")[2])

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag in ("select", "textarea"):
            self._name = attrs["name"]
        elif tag == "option" and "selected" in attrs:
            self.values[self._name] = [attrs["value"]]
        elif tag == "input" and attrs["type"] not in ("checkbox", "radio"):
            self.values[attrs["name"]] = [re.sub("[\r\n]", "", attrs.get("value", ""))]
        elif tag == "input" and "checked" in attrs:
            self.values.setdefault(attrs["name"], []).append(attrs.get("value", "on"))

    def handle_data(self, data):
        if self.lasttag == "textarea" and self._name:
            self.values[self._name], self._name = [re.sub(r"\r\n?|\n", "\r\n", data[1:])], None


def options(*values):
    return [{"label": f"Label {value}", "value": value} for value in values]


@pytest.fixture
def member(client, use, make_table, teammate):
    make_table(
        "biz_orders",
        column("sku", nullable=False),
        column("note", "TEXT"),
        column("price", "DECIMAL", length=24, scale=4),
        column("urgent", "BOOLEAN"),
        column("due", "DATE"),
        column("at", "DATETIME"),
        column("size", "INT", defaultValue=1),
        column("colour"),
        column("tags", "JSON"),
        column("extra", "JSON"),
        indexes=[unique("sku")],
    )
    fields = [
        field("sku", searchable=True),
        field("note", "textarea"),
        field("price", "number"),
        field("urgent", "switch"),
        field("due", "date"),
        field("at", "datetime"),
        field("size", "select", options=options(1, 2), searchable=True),
        field("colour", "radio", options=options("red", "blue")),
        field("tags", "checkbox", options=options("a", "b")),
        field("extra", "textarea"),
    ]
    use("form_save_draft", **draft(*fields))
    use("form_publish_bundle", code="orders")
    allow(teammate, *ALL_FIVE)
    client.force_login(teammate)
    return client


@pytest.fixture
def add(owner):
    return lambda **data: rows.create(owner.identity(), live(owner), data).id


@pytest.fixture
def stored(owner):
    return lambda pk: rows.get(owner.identity(), live(owner), pk)


def test_all_nine_widgets_add_a_row_and_a_refusal_keeps_what_was_typed(member, stored):
    assert "No rows yet" in member.get(LIST).text
    assert Filled(member.get(LIST + "/add")).values["size"] == ["1"]
    typed = EVERYTHING | {"sku": " A-1 ", "note": "two\r\nlines", "urgent": "on", "at": "2030-01-31T09:30:17"}
    typed["extra"] = '{"n": [1, null]}'

    refused = member.post(LIST + "/add", typed | {"sku": "", "price": "1,5"})

    assert refused.status_code == 400
    assert re.search(r'id="id_sku_error"><li>This is required', refused.text)
    assert re.search(r'id="id_price_error"><li>Must be a number', refused.text)
    kept = Filled(refused).values
    assert kept["price"] == ["1,5"]
    assert 'id="id_extra_error"' in member.post(LIST + "/add", typed | {"extra": "{"}).text
    assert member.post(LIST + "/add", kept | {"sku": typed["sku"], "price": typed["price"]}).url == LIST
    assert stored(1) == {"id": 1, **EVERYTHING, **STAMPS}
    assert re.search(r'id="id_sku_error"><li>Another row', member.post(LIST + "/add", typed).text)


def test_a_page_that_is_sent_twice_adds_one_row(make_form, owner, use, later):
    address, clicks = f"/forms/{make_form()}/add", [Client(), Client()]
    for click in clicks:
        click.force_login(owner)

    def quantities():
        return sorted(row["quantity"] for row in use("form_data_page", code="orders")["list"])

    def send(page, quantity, click=clicks[0]):
        return click.post(address, page | {"quantity": quantity}, follow=True).text

    page = Filled(clicks[0].get(address)).values
    assert "Nothing was saved" in send(page, "many")
    replies = at_once(lambda: send(page, 1), lambda: send(page, 1, clicks[1]))
    assert sorted("Row 1 was added once" in reply for reply in replies) == [False, True]
    send(page, 2)
    send(Filled(clicks[0].get(address)).values, 1)
    assert quantities() == [1, 1, 2]

    for hours, kept in (23, 3), (2, 0):
        later(hours=hours, and_work=False)
        tasks.clear_old()
        assert Submission.rows.of(owner.tenant_id).count() == kept


def test_an_edit_writes_only_what_the_person_changed(member, use, add, stored):
    awkward = {
        "sku": " two\nlines ",
        "note": "\na\rb ",
        "at": "2030-01-31T09:30:17.123456Z",
        "tags": ["b", "a"],
    }
    pk = add(**EVERYTHING | awkward | {"urgent": None, "extra": "text"})
    use("form_update", code="orders", patch={"formFields": [{"field": "colour", "options": options("blue")}]})
    use("form_publish_bundle", code="orders")
    page = f"{LIST}/{pk}/edit"
    opened = Filled(member.get(page)).values
    assert "Nothing in row 1 was changed" in member.post(page, opened, follow=True).text

    use("form_data_update", code="orders", pk=pk, data={"price": 7})
    use("datamodel_update", tableName="biz_orders", addColumns=[column("paid", "BOOLEAN", defaultValue=True)])
    use("form_update", code="orders", patch={"formFields": [field("paid", "switch")]})
    use("form_publish_bundle", code="orders")
    before = stored(pk)

    assert member.post(page + "?q=two", opened | {"due": "", "size": "1"}).url == LIST + "?q=two"
    assert stored(pk) == before | {"due": None, "size": 1, **STAMPS}


def test_an_edit_that_is_sent_twice_is_reported_as_saved(member, add, stored):
    page = f"{LIST}/{add(**EVERYTHING)}/edit"
    typed = Filled(member.get(page)).values | {"note": "mine"}
    member.post(page, typed, follow=True)
    saved = stored(1)

    assert "Row 1 was saved" in member.post(page, typed, follow=True).text
    assert stored(1) == saved


def test_two_edits_of_one_field_conflict_once_and_lose_nothing(member, use, add, stored):
    pk = add(**EVERYTHING)
    page = f"{LIST}/{pk}/edit"
    mine = Filled(member.get(page)).values | {"note": "mine", "tags": [], "urgent": []}
    use("form_data_update", code="orders", pk=pk, data={"note": "theirs"})

    conflict = member.post(page, mine)

    assert "Someone changed this to “theirs”" in conflict.text
    assert stored(pk)["note"] == "theirs"
    member.post(page, Filled(conflict).values)
    assert stored(pk) == {"id": pk, **EVERYTHING, "note": "mine", "tags": [], "urgent": False} | STAMPS

    use("form_data_delete", code="orders", pk=pk)
    gone = member.post(page, mine)
    assert ("has no row with the id" in gone.text, Filled(gone).values["note"]) == (True, ["mine"])


def test_an_edit_notices_a_change_made_just_before_its_transaction(member, use, add, stored, monkeypatch):
    pk = add(**EVERYTHING)
    page = f"{LIST}/{pk}/edit"
    mine = Filled(member.get(page)).values | {"note": "mine"}

    def overtaken(table, **how):
        monkeypatch.undo()
        use("form_data_update", code="orders", pk=pk, data={"note": "theirs"})
        return locks.hold(table, **how)

    monkeypatch.setattr(locks, "hold", overtaken)

    assert "Someone changed this to “theirs”" in member.post(page, mine).text
    assert stored(pk)["note"] == "theirs"


def test_the_list_is_searched_sorted_paged_and_exported(member, add, django_assert_max_num_queries):
    for number in range(1, 28):
        add(sku=f"item {number}", price=number % 10, size=1 + (number > 25))

    def ids(**query):
        return [int(pk) for pk in re.findall(r'"rows-id"><a [^>]*>(\d+)', member.get(LIST, query).text)]

    with django_assert_max_num_queries(11):
        assert ids() == list(range(27, 2, -1))
    assert ids(page=2) == ids(page=99) == [2, 1]
    assert ids(page="x") == ids(page="9" * 5000) == ids()
    assert ids(q=" ITEM 2", sort="price") == [20, 21, 2, 22, 23, 24, 25, 26, 27]
    assert ids(**{"is-size": 2}) == [27, 26]
    assert "No row matches" in member.get(LIST, {"q": "%"}).text
    for bad in ({"sort": "prize"}, {"q": "x" * 501}, {"q": "\0"}, {"is-size": "x"}):
        assert member.get(LIST, bad).status_code == 400, bad
    exported = b"".join(member.get(LIST + "/export", {"is-size": 2}).streaming_content)
    assert re.findall(rb"item \d+", exported) == [b"item 27", b"item 26"]


def test_a_row_is_deleted_only_after_confirmation(member, add):
    page = f"{LIST}/{add(**EVERYTHING)}"
    assert "Label a, Label b" in member.get(page + "/delete").text
    assert member.get(page).status_code == 200

    assert "was deleted" in member.post(page + "/delete", follow=True).text
    assert "is gone already" in member.post(page + "/delete", follow=True).text

    assert member.get(page).status_code == member.get(f"{LIST}/{2**70}").status_code == 404


def test_users_text_stays_text(member, use, add, tenant, owner):
    mark = '"><i>x'
    Menu(tenant=tenant, name=mark).save()
    marked = [
        {"field": name, "title": mark, "placeholder": mark} for name in ("sku", "size", "tags", "urgent")
    ]
    marked[1]["options"] = [{"label": mark, "value": 1}]
    use("form_update", code="orders", patch={"name": mark, "formFields": marked})
    form_id = use("form_publish_bundle", code="orders", parentMenuName=mark)["id"]
    row = f"{LIST}/{add(sku=mark, note=mark, extra=[mark])}"

    pages = [member.get(page, {"q": mark}) for page in ("/forms/", LIST, row, row + "/edit", row + "/delete")]
    pages.append(member.post(LIST + "/add", {"sku": mark, "price": mark}))
    member.force_login(owner)
    pages += [
        member.get(f"/admin/records/form/{page}")
        for page in ("", f"{form_id}/change/", f"{form_id}/publish/")
    ]

    for page in pages:
        assert ("&lt;i&gt;x" in page.text, "<i>x" in page.text) == (True, False), page.request


def test_a_member_gets_just_the_pages_that_they_may_use(member, add, teammate, outsider):
    row = f"{LIST}/{add(sku='secret')}"
    pages = [LIST, row, LIST + "/add", row + "/edit", row + "/delete", LIST + "/export"]

    def statuses(send):
        return [send(page).status_code for page in pages]

    allow(teammate)
    assert statuses(member.get) == statuses(member.post) == [403] * 6
    assert "No forms yet" in member.get("/forms/").text
    allow(teammate, "form:orders:query")
    assert "<h2>" not in member.get("/forms/").text.partition("<main")[2], "It would repeat the title."
    assert statuses(member.get) == statuses(member.post) == [200, 200, 403, 403, 403, 403]
    assert not re.search(r"orders/(add|export|\d+/edit|\d+/delete)", member.get(LIST).text)
    allow(teammate, "form:orders:create")
    assert statuses(member.get) == [302, 403, 200, 403, 403, 403]
    assert member.post(LIST + "/add", {"sku": "B"}).url == LIST + "/add"
    member.force_login(outsider)
    assert statuses(member.get) == statuses(member.post) == [404] * 6
    member.logout()
    assert member.get(LIST).url == f"/login/?next={LIST}"


def test_a_page_copes_with_a_column_whose_type_has_changed(member, use, add):
    pk = add(**EVERYTHING)
    use("datamodel_update", tableName="biz_orders", modifyColumns=[column("due", "STRING")])
    use("form_data_update", code="orders", pk=pk, data={"due": "soon"})

    page = member.get(f"{LIST}/{pk}/edit")

    assert '<input type="text" name="due" value="soon"' in page.text
