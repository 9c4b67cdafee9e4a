from typing import Any

import pytest
from django.core.exceptions import ImproperlyConfigured
from pydantic import BaseModel

from agent_platform.discovery import discover
from agent_platform.effects import Effect
from agent_platform.tenancy.permissions import catalogue
from agent_platform.validation import StrictModel
from tools.registry import TOOLS, Call, Risk, Url, tool

pytestmark = pytest.mark.usefixtures("scratch_registry")


class Hook(StrictModel):
    target_url: Url
    """Where to call."""
    fallback_url: Url | None = None
    label: str = ""


class Receipt(StrictModel):
    hook_id: int


def hook_create(call: Call, args: Hook) -> Receipt:
    """Creates a hook."""


def test_a_tool_describes_itself_from_its_function():
    tool(risk=Risk.LOW, effect=Effect.DATABASE, permissions=["hook:create"])(hook_create)
    declared = TOOLS["hook_create"]
    assert (declared.description, declared.permissions) == ("Creates a hook.", ("hook:create",))
    assert declared.args_schema["required"] == ["targetUrl"]
    assert declared.args_schema["additionalProperties"] is False
    assert declared.args_schema["properties"]["targetUrl"]["description"] == "Where to call."
    assert list(declared.result_schema["properties"]) == ["hookId"]
    assert declared.url_args == {"targetUrl", "fallbackUrl"}


def test_risks_are_ordered_by_harm():
    assert Risk.READ_ONLY < Risk.LOW < Risk.MEDIUM < Risk.HIGH < Risk.IRREVERSIBLE
    assert max(Risk.HIGH, Risk.MEDIUM) is Risk.HIGH


@pytest.mark.parametrize(
    ("declared", "risk", "effect"),
    [
        ({}, Risk.HIGH, Effect.OUTSIDE),
        ({"risk": "HARMLESS"}, Risk.HIGH, Effect.OUTSIDE),
        ({"risk": Risk.LOW}, Risk.LOW, Effect.OUTSIDE),
        ({"risk": Risk.READ_ONLY}, Risk.READ_ONLY, Effect.READ),
    ],
)
def test_what_is_not_declared_fails_closed(declared, risk, effect):
    tool(**declared)(hook_create)
    assert (TOOLS["hook_create"].risk, TOOLS["hook_create"].effect) == (risk, effect)


def undescribed(call: Call, args: Hook) -> Any: ...


def untyped_args(call: Call, args) -> Any:
    """A tool."""


def untyped_result(call: Call, args: Hook):
    """A tool."""


def lenient(call: Call, args: BaseModel) -> Any:
    """A tool."""


def opaque(call: Call, args: Hook) -> Exception:
    """A tool."""


def http_get(call: Call, args: Hook) -> Any:
    """A tool."""


@pytest.mark.parametrize(
    ("function", "declared", "fault"),
    [
        (undescribed, {}, "docstring"),
        (untyped_args, {}, "annotated"),
        (untyped_result, {}, "annotated"),
        (lenient, {}, "annotated"),
        (opaque, {}, "no JSON Schema"),
        (http_get, {}, "name of a tool in tools.toolset.http"),
        (hook_create, {"permissions": "hook:create"}, "as a list"),
        (hook_create, {"risk": Risk.READ_ONLY, "effect": Effect.DATABASE}, "cannot have both"),
        (hook_create, {"risk": Risk.LOW, "effect": Effect.READ}, "cannot have both"),
    ],
)
def test_a_misdeclared_tool_stops_the_start(function, declared, fault):
    with pytest.raises(ImproperlyConfigured, match=f"{function.__name__} .*{fault}"):
        tool(**declared)(function)


def test_an_installed_apps_toolset_is_found(tmp_path, monkeypatch, settings):
    (app := tmp_path / "shop_with_tools").mkdir()
    (app / "__init__.py").touch()
    (app / "toolset.py").write_text(f"from {__name__} import hook_create, tool\ntool()(hook_create)\n")
    monkeypatch.syspath_prepend(tmp_path)
    settings.INSTALLED_APPS = ["shop_with_tools"]
    discover("toolset")
    assert "hook_create" in TOOLS


def test_the_built_in_tools_permissions_can_be_granted():
    built_in = [each for each in TOOLS.values() if each.function.__module__.startswith("tools.")]
    needed = {permission for each in built_in for permission in each.permissions}
    assert {"agent:http:get", "agent:http:request"} <= needed <= set(catalogue(None))
