"""The admin's lists and choices sort and search as they read."""

import pytest
from django.contrib import admin as django_admin
from django.urls import reverse

from agent_platform.llm.models import LanguageModel, ModelPrice, Quota
from agent_platform.tenancy.admin import RoleAdmin
from agent_platform.tenancy.models import Role
from tests.access.world import add, world
from tests.tenancy.test_admin import MEMBERS, ROLES

__all__ = ["world"]

NAMES = ["apple", "Banana", "Émile", "Zürich"]
MIXED = ["Zürich", "apple", "Émile", "Banana"]


@pytest.fixture
def roles(owner):
    return [add(Role, owner, name=name) for name in MIXED]


def listed(client, path, field="name", **query):
    return [str(getattr(row, field)) for row in client.get(path, query).context["cl"].result_list]


def test_names_sort_both_ways_and_are_found_without_case_or_accents(admin, roles):
    assert listed(admin, ROLES) == NAMES
    assert listed(admin, ROLES, o="-1") == NAMES[::-1]
    found = {phrase: listed(admin, ROLES, q=phrase) for phrase in ("emile", "ZÜR", "%")}
    assert found == {"emile": ["Émile"], "ZÜR": ["Zürich"], "%": []}


def test_related_rows_sort_by_name_in_columns_filters_and_choices(admin, owner, roles):
    for name in MIXED:
        model = add(LanguageModel, owner, name=name, base_url="https://models.example", provider_model="big")
        add(ModelPrice, owner, model=model, input_price=1, output_price=1)
    prices = "/admin/llm/modelprice/"
    assert listed(admin, prices, "model") == NAMES
    [by_model] = admin.get(prices).context["cl"].filter_specs
    assert [label for _pk, label in by_model.lookup_choices] == NAMES
    for path, field in (f"{prices}add/", "model"), (f"{MEMBERS}add/", "roles"):
        choices = admin.get(path).context["adminform"].form.fields[field].widget.choices
        assert [label for value, label in choices if value] == NAMES


def test_choices_sort_by_their_labels(admin, owner):
    for dimension in "AGENT", "TENANT", "USER", "WORKFLOW":
        add(Quota, owner, dimension=dimension, token_limit=1)
    # A user, A workflow, An agent, The whole tenant
    assert listed(admin, "/admin/llm/quota/", "dimension") == ["USER", "WORKFLOW", "AGENT", "TENANT"]


def test_a_page_past_either_end_shows_the_nearest(admin, roles, monkeypatch):
    monkeypatch.setattr(RoleAdmin, "list_per_page", 3)
    assert (listed(admin, ROLES, p=99), listed(admin, ROLES, p=0)) == (NAMES[3:], NAMES[:3])


def test_every_list_can_be_searched_and_sorted_by_each_column(world, admin):
    sorted_lists = 0
    for model in django_admin.site._registry:
        path = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        if changes := (admin.get(path).context or {}).get("cl"):
            by_all = ".".join(map(str, range(len(changes.list_display))))
            assert admin.get(path, {"o": by_all}).context["cl"].result_count == changes.result_count, path
            assert admin.get(path, {"q": "É1"}).status_code == 200, path
            sorted_lists += 1
    assert sorted_lists > 20
