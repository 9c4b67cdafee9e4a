"""Text is sorted and found as people read it, on every database and in Python."""

import pytest

from agent_platform.db.collation import Alphabetical, contains, folded, sort_key
from agent_platform.tenancy.models import Role

IN_ORDER = [
    "50% off",
    "50x",
    "Ærø",
    "apple",
    "Banana",
    "cafe\u0301s",
    "Émile",
    "Eva",
    "Łódź",
    "Straße",
    "Strauss",
    "Zürich",
    "Ωμέγα",
    "Йошкар",
    "上海",
    "北京",
]


@pytest.fixture
def names(tenant):
    roles = Role.rows.of(tenant.pk)
    for name in sorted(IN_ORDER):
        roles.create(tenant=tenant, name=name)
    return roles.values_list("name", flat=True)


def test_text_is_sorted_whatever_its_case_and_accents(names):
    assert list(names.order_by(Alphabetical("name"))) == sorted(names, key=sort_key) == IN_ORDER
    assert list(names.order_by(Alphabetical("name").desc())) == IN_ORDER[::-1]


def test_text_is_found_whatever_its_case_and_accents(names):
    for phrase, expected in {
        "emile": ["Émile"],
        "E\u0301MI": ["Émile"],
        "ZURICH": ["Zürich"],
        "äpple": ["apple"],
        "cafés": ["cafe\u0301s"],
        "lodz": ["Łódź"],
        "aero": ["Ærø"],
        "strasse": ["Straße"],
        "auß": ["Strauss"],
        "ΩΜΕΓΑ": ["Ωμέγα"],
        "йош": ["Йошкар"],
        "\uff45\uff56\uff41": ["Eva"],
        "北": ["北京"],
        "0%": ["50% off"],
        "5_": [],
        "\\": [],
        "🙂": [],
    }.items():
        assert list(names.filter(contains(phrase, "name"))) == expected, phrase
        assert [name for name in IN_ORDER if folded(phrase) in folded(name)] == expected, phrase
