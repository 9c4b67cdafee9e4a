import pytest

from agent_platform.errors import PlatformError
from workflows.dsl.conditions import Condition, ConditionGroup

UNSET = object()


def holds(left, op, right=UNSET):
    condition = Condition.model_validate(
        {"var": "x", "op": op, **({} if right is UNSET else {"value": "{{y}}"})}
    )
    return condition.holds({"y": right} if left is UNSET else {"x": left, "y": right})


@pytest.mark.parametrize(
    ("left", "op", "right", "expected"),
    [
        ("007", "eq", 7, True),
        ("007", "eq", "7", False),
        (1, "eq", 1.0, True),
        (True, "eq", 1, False),
        (True, "eq", "true", True),
        ("False", "eq", False, True),
        ("true", "ne", False, True),
        ("yes", "eq", True, False),
        (None, "eq", False, False),
        ([1, {"a": "2"}], "EQ", [1, {"a": 2}], True),
        (None, "ne", "", True),
        ("9007199254740993", "gt", 9007199254740992, True),
        ("0.30", "le", 0.3, True),
        ("10", "gt", "9", True),
        ("2027-01-02", "lt", "2027-01-10", True),
        ("apple", "lt", "banana", True),
        ("2027-01", "lt", "2027-02", True),
        ("2027-01-01T09:00:00.000Z", "ge", "2027-01-01T09:00:00Z", True),
        ("2027-01-01T09:00:00.000Z", "eq", "2027-01-01T10:00+01:00", True),
        ("2027-01-01 09:00:00", "ne", "2027-01-01t09:00z", False),
        ("2027-01-01T17:00:00+0800", "lt", "2027-01-01 04:30:00 -05:00", True),
        ("2027-01-01T09:00:00.000000002Z", "gt", "2027-01-01T09:00:00,000000001Z", True),
        ("2027-01-01T09:00Z", "in", ["N/A", "2027-01-01T10:00:00+01:00[Europe/Berlin]"], True),
        (["20270101T090000Z"], "contains", "2027-01-01 09:00:00 UTC", True),
        ({"at": "2027-01-01T09:00Z"}, "eq", {"at": "2027-01-01T09:00:00Z"}, True),
        ("Fri, 01 Jan 2027 09:00:00 GMT", "gt", "Thu, 31 Dec 2026 23:00:00 -0500", True),
        ("2027/1/10", "gt", "2027年1月9日", True),
        ("2027-01-31T10:00Z", "between", ["2027-01-01", "2027-01-31"], True),
        ("2027-01-31T10:00Z", "gt", "2027-01-31", False),
        ("2027-01-31", "eq", "2027-01-31T00:30+08:00", True),
        ("2027-01-31", "lt", "2027-02-01T00:00Z", True),
        ("2027-01-31", "eq", "N/A", False),
        ("9:30", "between", ["09:30:00", "17:00"], True),
        ("abc", "contains", "b", True),
        ([1, 2], "contains", "2", True),
        ({"k": 1}, "not_contains", "k", False),
        (None, "contains", "a", False),
        (12345, "starts_with", "12", True),
        ("a.pdf", "ends_with", ".doc", False),
        ("b", "in", ["a", "b"], True),
        (3, "not_in", [1, 2], True),
        (5, "between", [1, 5], True),
        ("6", "between", [1, 5], False),
        (UNSET, "empty", UNSET, True),
        ([], "empty", UNSET, True),
        (0, "not_empty", UNSET, True),
        (False, "not_empty", UNSET, True),
        (None, "exists", UNSET, True),
        (UNSET, "not_exists", UNSET, True),
        ("TRUE", "is_true", UNSET, True),
        (1, "is_true", UNSET, False),
        (UNSET, "is_false", UNSET, False),
        (False, "is_false", UNSET, True),
    ],
)
def test_operators(left, op, right, expected):
    assert holds(left, op, right) is expected


@pytest.mark.parametrize(
    ("left", "op", "right"),
    [
        ("abc", "gt", 1),
        ("N/A", "gt", "500"),
        ("", "lt", "500"),
        ("500", "between", ["1", "many"]),
        ("never", "gt", "2027-01-01"),
        ("2027-02-30", "gt", "2027-02-01"),
        ("2027-01-01T25:00Z", "gt", "2027-01-01T26:00Z"),
        ("1798794000", "lt", "2027-01-01T09:00Z"),
        ("09:00", "lt", "2027-01-01T09:00Z"),
        ("10,000", "gt", "9,000"),
        ("$500", "gt", "$90"),
        ("01/02/2027", "gt", "12/31/2026"),
        pytest.param("1" * 200_000 + "x", "gt", 1, id="long digits"),
        (None, "lt", 1),
        (True, "ge", 0),
        ([1], "gt", [0]),
        (1, "between", [1]),
        (UNSET, "eq", 1),
    ],
)
def test_ordering_unlike_things_or_a_missing_value_fails(left, op, right):
    with pytest.raises(PlatformError, match=r"\$\.x"):
        holds(left, op, right)


@pytest.mark.parametrize(
    ("vip", "spent", "expected"), [(True, 0, True), (False, 11, True), (False, 10, False)]
)
def test_groups_nest_and_compare_fields(vip, spent, expected):
    over = {"field": "spent", "operator": "GT", "value": "plan.limit", "valueType": "FIELD"}
    group = {
        "logic": "or",
        "items": [{"field": "vip", "operator": "IS_TRUE"}, {"logic": "AND", "items": [over]}],
    }

    assert (
        ConditionGroup.model_validate(group).holds({"vip": vip, "spent": spent, "plan": {"limit": 10}})
        is expected
    )
