import pytest

from agent_platform.errors import PlatformError
from tests.support.records import column
from tools.changes import Rehearsal
from tools.records import rows
from tools.records.forms import published

HUGE = "100000000000000000000.0"
ROWS = [
    {"name": "50% off", "price": "9.50", "count": 1, "day": "2030-01-02", "done": True},
    {"name": "50_x", "price": "10.00", "count": 2, "day": "2030-01-10", "done": False},
    {"name": "École\\", "price": "-3.00", "count": 30},
    {"name": "a", "price": HUGE + "2"},
    {"name": "B", "price": HUGE + "1"},
    {},
]


@pytest.fixture
def places(use, make_table, make_form):
    """Searches, and gives the places in ROWS of what it finds."""
    columns = [column("name"), column("price", "DECIMAL", length=30), column("count", "TINYINT")]
    table = make_table("biz_items", *columns, column("day", "DATE"), column("done", "BOOLEAN"))
    make_form("items", table, name={"searchable": True}, count={"searchable": True})
    ids = [use("form_data_create", code="items", data=row)["id"] for row in ROWS]
    return lambda **search: [
        ids.index(row["id"]) for row in use("form_data_page", code="items", **search)["list"]
    ]


def test_conditions_find_the_same_rows_on_every_database(places):
    for field, operator, value, expected in [
        ("name", "EQ", "b", []),
        ("name", "ne", "a", [0, 1, 2, 4, 5]),
        ("name", "LIKE", "%", [0]),
        ("name", "LIKE", "0_", [1]),
        ("name", "LIKE", "éCOLE\\", [2]),
        ("name", "LIKE", "ecole", []),
        ("name", "LIKE", ".*", []),
        ("name", "IN", ["a", "x" * 300], [3]),
        ("name", "IN", [], []),
        ("price", "EQ", 9.5, [0]),
        ("price", "NE", 10, [0, 2, 3, 4, 5]),
        ("price", "GT", "9.505", [1, 3, 4]),
        ("price", "GT", HUGE + "1", [3]),
        ("price", "LT", 10, [0, 2]),
        ("price", "IN", [10, HUGE + "1"], [1, 4]),
        ("count", "GE", "2", [1, 2]),
        ("count", "LE", 1000, [0, 1, 2]),
        ("day", "GT", "2030/1/3", [1]),
        ("done", "EQ", False, [1]),
        ("day", "IS_NULL", None, [2, 3, 4, 5]),
        ("day", "IS_NOT_NULL", None, [0, 1]),
        ("create_time", "LT", "2000-01-01", []),
        ("id", "GT", 0, [0, 1, 2, 3, 4, 5]),
    ]:
        condition = {"field": field, "operator": operator, "value": value}
        assert places(conditions=[condition]) == expected, condition
    between = {"field": "price", "operator": "BETWEEN", "value": -3, "value2": "9.5"}
    assert places(conditions=[between]) == [0, 2]
    assert places(conditions=[between], keyword=" 50 ") == [0]
    assert places(keyword="30") == [2]


def test_a_moment_is_found_by_any_part_of_how_it_is_read(use, make_table, make_form):
    make_form("visits", make_table("biz_visits", column("at", "DATETIME")))
    for moment in "2030-01-31T09:30:00Z", "2030-01-31T10:30:00.250000Z":
        use("form_data_create", code="visits", data={"at": moment})

    for phrase, expected in [("31T09", [1]), ("31 10", [2]), ("30:00Z", [1]), ("250000Z", [2])]:
        found = use(
            "form_data_page", code="visits", conditions=[{"field": "at", "operator": "LIKE", "value": phrase}]
        )
        assert [row["id"] for row in found["list"]] == expected, phrase


def test_rows_are_sorted_paged_and_streamed(places, use, owner, teammate):
    assert places(sortField="price") == [5, 2, 0, 1, 4, 3]
    assert places(sortField="name", sortOrder="desc") == [2, 3, 4, 1, 0, 5]
    assert places(pageNo=2, pageSize=4) == [4, 5]
    assert use("form_data_page", code="items", pageNo=10**9) == {"list": [], "total": 6}

    form, search = published.find(Rehearsal(owner.identity()), "items"), rows.Search(sort_field="price")
    streamed = rows.stream(owner.identity(), form, search, batch=4)
    assert list(streamed) == use("form_data_page", code="items", sortField="price")["list"]
    with pytest.raises(PlatformError, match="form:items:export"):
        rows.stream(teammate.identity(), form, search)


def test_a_search_that_cannot_be_meant_is_refused_in_each_of_its_parts(places, refused):
    conditions = [
        {"field": "deleted", "value": 1},
        {"field": "count", "value": "many"},
        {"field": "name"},
        {"field": "name", "operator": "LIKE", "value": "\0"},
        {"field": "count", "operator": "IN", "value": 1},
        {"field": "count", "operator": "BETWEEN", "value": 1},
    ]

    error = refused("form_data_page", code="items", conditions=conditions, sortField="name; DROP")

    assert [each["path"] for each in error.data["problems"]] == [f"conditions[{n}]" for n in range(6)] + [
        "sortField"
    ]
    assert "at most 1000" in refused("form_data_page", code="items", pageSize=1001).message


def test_a_day_means_the_whole_day_to_every_operator(use, make_table, make_form):
    make_form("visits", make_table("biz_visits", column("at", "DATETIME")))
    day = "2027-01-31"
    for moment in (
        "2027-01-30T23:59:59.999999",
        day,
        f"{day}T10:00",
        f"{day}T23:59:59.999999",
        "2027-02-01",
        None,
    ):
        use("form_data_create", code="visits", data={"at": moment})
    many_days = [f"{year}-01-31" for year in range(2027, 3027)]

    for operator, operands, expected in [
        ("BETWEEN", ["2027-01-01", day], [1, 2, 3, 4]),
        ("BETWEEN", [day, " 2027/1/31 "], [2, 3, 4]),
        ("BETWEEN", [day, f"{day}T00:00:00Z"], [2]),
        ("EQ", ["2027年1月31日"], [2, 3, 4]),
        ("EQ", [f"{day} 18:00+08:00"], [3]),
        ("NE", [day], [1, 5, 6]),
        ("GT", [day], [5]),
        ("GE", [day], [2, 3, 4, 5]),
        ("LT", [day], [1]),
        ("LE", [day], [1, 2, 3, 4]),
        ("LE", ["9999-12-31"], [1, 2, 3, 4, 5]),
        ("IN", [["2027-01-30", f"{day}T10:00"]], [1, 3]),
        ("IN", [many_days], [2, 3, 4]),
    ]:
        condition = {
            "field": "at",
            "operator": operator,
            **dict(zip(["value", "value2"], operands, strict=False)),
        }
        found = use("form_data_page", code="visits", conditions=[condition])["list"]
        assert [row["id"] for row in found] == expected, (operator, operands[:1])
