"""An admin page that was opened before someone else's change cannot take that change back."""

import re

import pytest
from django.forms import model_to_dict

from agent_platform.llm.models import LanguageModel, Quota
from agent_platform.tenancy.models import Role
from tools import overrides
from tools.gateway import resolve
from tools.models import ToolDef

STALE = "was changed since you opened it"


@pytest.fixture(autouse=True)
def logged_in(client, owner):
    client.force_login(owner)


def hidden(response):
    return dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', response.text))


@pytest.fixture
def check(client):
    def stale_then_fresh(page, typed, change, is_kept):
        opened = hidden(client.get(page))
        change()
        refused = client.post(page, opened | typed)
        assert STALE in refused.text
        assert STALE in client.post(page, hidden(refused) | typed).text
        assert is_kept()
        assert client.post(page, hidden(client.get(page)) | typed).status_code == 302
        assert not is_kept()

    return stale_then_fresh


@pytest.fixture
def check_row(check):
    def for_row(row, typed, **change):
        page = f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/"
        stored = type(row).rows.of(row.tenant_id).filter(pk=row.pk)
        check(page, typed, lambda: stored.update(**change), stored.filter(**change).exists)

    return for_row


def test_a_member_stays_deactivated(check_row, teammate):
    check_row(teammate, {"username": "teammate", "is_active": "on"}, is_active=False)


def test_a_role_keeps_the_form_that_was_published_for_it(check, use, make_form, tenant):
    role, code = Role.rows.of(tenant.pk).create(tenant=tenant, name="Sales"), make_form()
    check(
        f"/admin/tenancy/role/{role.pk}/change/",
        {"name": "Selling"},
        lambda: use("form_publish_bundle", code=code, roleIds=[role.pk]),
        lambda: Role.rows.of(tenant.pk).get().permissions,
    )


def test_an_interface_keeps_its_new_address_and_its_tool_stays_off(check_row, register, tenant):
    interface = register("add", "POST /leads")
    check_row(interface, {"method": "POST", "url": interface.url}, url=interface.url + "/v2")
    tool = ToolDef.rows.of(tenant.pk).create(tenant=tenant, tool_key="lead", interface_code="add")
    check_row(tool, {"interface_code": "add", "risk_level": "HIGH", "enabled": "on"}, enabled=False)


def test_a_model_stays_off_and_a_quota_stays_low(check_row, tenant):
    typed = {"name": "own", "kind": "chat", "base_url": "http://127.0.0.1:1/v1", "provider_model": "small"}
    model = LanguageModel.rows.of(tenant.pk).create(tenant=tenant, **typed)
    defaults = ("sort_order", "token_limit_parameter", "json_mode", "embedding_batch_size", "kind")
    check_row(model, typed | model_to_dict(model, defaults) | {"enabled": "on"}, enabled=False)

    typed = {"dimension": "TENANT", "period": "DAY", "token_limit": 1000}
    check_row(Quota.rows.of(tenant.pk).create(tenant=tenant, **typed), typed, token_limit=10)


def test_a_built_in_tool_stays_off(check, owner):
    check(
        "/admin/tools/tooloverride/http_get/override/",
        {"enabled": "on", "shown_risk": "LOW", "permissions": "agent:http:get"},
        lambda: overrides.override(owner.identity(), "http_get", {"enabled": False}),
        lambda: not resolve(owner.tenant_id, "http_get").enabled,
    )


def test_a_column_stays_required(check, use, make_table):
    required = [{"columnName": "sku", "nullable": False}]
    check(
        f"/admin/records/table/{make_table().pk}/columns/sku/",
        {"columnType": "STRING", "length": 50},
        lambda: use("datamodel_update", tableName="biz_orders", modifyColumns=required),
        lambda: not use("datamodel_structure", tableName="biz_orders")["columns"][0]["nullable"],
    )
