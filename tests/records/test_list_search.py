"""A form's list sorts and searches what it shows."""

import csv
import re

import pytest

from tests.support.records import column

LIST = "/forms/people"
STATES = {"a": "Waiting", "b": "done", "c": "Écarté"}
SKILLS = {1: "Welding", 11: "baking", "x,y": "Éclairs"}
ROWS = [
    {"name": "Zürich", "state": "a", "size": 1, "skills": [1], "sum": "10.5", "paid": True},
    {"name": "apple", "state": "c", "size": 2, "skills": [11, 1], "sum": "9", "paid": False},
    {"name": "Émile", "state": "b", "size": 1, "skills": ["x,y"], "sum": "-2", "extra": {"city": "Köln"}},
    {"name": "Banana 100%", "sum": "100"},
]


def options(labels):
    return [{"value": value, "label": label} for value, label in labels.items()]


@pytest.fixture
def names(client, owner, use, make_table, make_form):
    """Return the initials of the names that the list shows for a query, after checking its export."""
    columns = [column("name"), column("state"), column("size", "INT"), column("skills", "JSON")]
    columns += [column("sum", "DECIMAL"), column("paid", "BOOLEAN"), column("extra", "JSON")]
    settings = {each["columnName"]: {"searchable": True} for each in columns}
    settings["state"] |= {"widget": "select", "options": options(STATES)}
    settings["size"] |= {"widget": "radio", "options": options({1: "Small", 2: "Large"})}
    settings["skills"] |= {"widget": "checkbox", "options": options(SKILLS)}
    make_form("people", make_table("biz_people", *columns), **settings)
    for row in ROWS:
        use("form_data_create", code="people", data=row)
    client.force_login(owner)

    def listed(**query):
        page = client.get(LIST, query)
        assert page.status_code == 200
        shown = re.findall(r'data-title="Name"[^>]*><span>(.)', page.text)
        exported = b"".join(client.get(LIST + "/export", query).streaming_content).decode()
        assert [line["Name"][0] for line in csv.DictReader(exported.splitlines())] == shown
        return "".join(shown)

    return listed


def test_text_is_sorted_as_it_reads_and_a_choice_by_its_label(names):
    assert (names(sort="name"), names(sort="-name")) == ("aBÉZ", "ZÉBa")
    assert (names(sort="state"), names(sort="-state")) == ("BÉaZ", "ZaÉB")
    assert names(sort="size") == "BaZÉ"
    assert names(sort="skills") == "BaÉZ"
    assert names(sort="sum") == "ÉaZB"


def test_a_search_finds_what_is_shown_whatever_its_case_and_accents(names):
    expected = {"emile": "É", "ZURICH": "Z", "zÜr": "Z", "koln": "É", "10.5": "Z", "0%": "B", "_": ""}
    expected |= {"ecarte": "a", "small": "ÉZ", "weld": "aZ", "BAKING": "a", "eclair": "É"}
    # Neither a choice's stored value nor a switch's Yes is looked at.
    expected |= {"x,y": "", "11": "", "yes": ""}

    assert {phrase: names(q=phrase) for phrase in expected} == expected


def test_a_value_that_is_no_longer_offered_goes_by_itself(use, names):
    state = {"field": "state", "options": options({"a": "Waiting", "b": "done"})}
    use("form_update", code="people", patch={"formFields": [state]})
    use("form_publish_bundle", code="people")

    assert names(sort="state") == "BaÉZ"
