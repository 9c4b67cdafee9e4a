"""Requests for the admin: Django's pages and actions for each model, and then our own."""

from html.parser import HTMLParser
from types import SimpleNamespace

from django.contrib import admin
from django.contrib.contenttypes.models import ContentType

from agent_platform.tenancy.models import Role, Tenant
from tests.access.visits import OK, listing, neutral, read, write
from tests.access.world import COLLEAGUE, MARK

CLOSED = {"outsider": 403, "owner": 403, "proof": None}
# Any member may open these lists, and sees the runs that they have a part in.
RECORDS = {"workflows/execution", "workflows/step", "workflows/wait"}
# Their lists, or their own pages, have no free text.
UNMARKED = {"plugin/rack", "tenancy/agentconfig", "workflows/execution", "workflows/step"}


def additions(w):
    """By model, what is typed on its Add page. None where it has no such page."""
    password = dict.fromkeys(["password1", "password2"], "a long password")
    closed = "tenancy/tenant tenancy/agentconfig llm/usagelog tools/tooloverrideaudit approvals/instance "
    closed += "knowledge/document planner/adoption assistant/conversation assistant/message"
    return dict.fromkeys([*closed.split(), *RECORDS]) | {
        "tenancy/user": {"username": "new", "roles": w.role, **password},
        "tenancy/role": {"name": "new"},
        "tenancy/token": {"user": w.colleague},
        "tenancy/secret": {"name": "new", "value": "new"},
        "llm/quota": {"token_limit": 1},
        "llm/languagemodel": {"name": "new", "base_url": w.provider, "provider_model": "new"},
        "llm/modelprice": {"model": w.model, "input_price": 1, "output_price": 1},
        "tools/tooldef": {"tool_key": "new", "interface_code": "stock"},
        "plugin/rack": {},
        "plugin/shelf": {"code": "new"},
        "records/menu": {"name": "new"},
        "records/form": {"code": "new", "name": "New", "table": w.table},
        "records/table": {"tableName": "biz_new", "columns-0-columnName": "sku"},
        "approvals/process": {"key": "new", "name": "New", "steps-0-name": "One", "steps-0-users": "owner"},
        "interfaces/datainterface": {"code": "new", "url": w.partner},
        "knowledge/knowledgebase": {"name": "new"},
        "workflows/definition": {"code": "new"},
        "assistant/agent": {"code": "new", "name": "New", "model": w.model, "knowledge_base": w.base},
        "assistant/prompttemplate": {"name": "New", "content": "Hi"},
        "assistant/promptcase": {"template": w.template, "title": "New", "content": "Hi"},
    }


def admin_visits(w):
    typed = additions(w)
    for model, model_admin in admin.site._registry.items():
        if (name := f"{model._meta.app_label}/{model._meta.model_name}") in typed:
            yield from _model_pages(w, name, model_admin, typed[name])
    yield from _own_pages(w)
    yield from _site_pages(w)


def _model_pages(w, name, model_admin, typed):
    row = w.owner.tenant if model_admin.model is Tenant else w.rows[model_admin.model]
    home, request = f"/admin/{name}/", SimpleNamespace(user=w.owner, GET={})
    page = f"{home}{row.pk}/"
    seen = {"proof": None} if name in UNMARKED else {}
    one = {"member": 404} if name in RECORDS else {}
    closed = CLOSED | one | {"outsider": 404}
    if model_admin.model is Tenant:
        seen = closed = CLOSED

    yield listing(home, **seen, **({"member": OK} if name in RECORDS else {}))
    yield neutral(page, member=OK)
    yield read(page + "change/", **seen, **one)
    yield read(page + "history/", **seen, **one)
    if typed is None:
        yield write(home + "add/", **CLOSED)
    else:
        yield from _form(home + "add/", typed, outsider=OK, shown=None)
    if model_admin.has_change_permission(request, row):
        yield write(page + "change/", body=Filled())
    else:
        yield write(page + "change/", **closed)
    if model_admin.has_delete_permission(request, row):
        yield from _form(page + "delete/", {"post": "yes"})
    else:
        yield write(page + "delete/", body={"post": "yes"}, **closed)
    for action in model_admin.get_actions(request):
        chosen = {"action": action, "_selected_action": row.pk, "post": "yes"}
        if name in RECORDS:  # A member gets the list, which ignores an action that they may not take.
            yield write(home, body=chosen | {"ids": w.failed}, outsider=OK, member=OK)
        else:
            yield write(home, body=chosen, outsider=OK)


def _form(path, typed=None, *, shown="sees", **expected):
    return [read(path, proof=shown, **expected), write(path, body=Filled(typed or {}), **expected)]


def _own_pages(w):
    ids = {model._meta.model_name: row.pk for model, row in w.rows.items() if row}
    published, dialog = f"/admin/workflows/definition/{w.published}/", {"_form_submitted": "on"}
    table, base = f"/admin/records/table/{w.spare_table}/", f"/admin/knowledge/knowledgebase/{w.base}/"
    tools, interface = (
        "/admin/tools/tooloverride/",
        f"/admin/interfaces/datainterface/{ids['datainterface']}/",
    )
    password = dict.fromkeys(["password1", "password2"], "another long password")
    return [
        *_form(f"/admin/tenancy/user/{w.colleague}/password/", password),
        write(f"/admin/llm/languagemodel/{w.model}/test/", body=dialog),
        listing(tools),
        listing(tools + "diagnostic/", {"tool": "echo", "member": w.colleague}),
        *_form(tools + "echo/override/", {"display_name": "New", "description": "New"}, outsider=OK),
        *_form(f"/admin/records/form/{ids['form']}/publish/", {"menu": w.menu, "roles": w.role}),
        *_form(table + "columns/sku/", {"columnComment": "New"}),
        *_form(table + "add-columns/", {"columns-0-columnName": "colour"}, shown=None),
        *_form(f"/admin/approvals/process/{ids['process']}/new_version/", {"name": "New"}),
        read(interface + "test/", body=Filled(), proof=None),
        *_form(base + "upload/", {"documents": b"# Travel"}),
        read(base + "try_query/", body={"query": "leave", "threshold": 0}),
        read(published + "design/", proof=None),
        *_form(f"/admin/workflows/definition/{w.draft}/publish/"),
        *(
            visit
            for action in ("run", "set-primary", "disable", "rollback", "force-delete")
            for visit in _form(f"{published}{action}/")
        ),
        read(f"/admin/workflows/execution/{w.run}/watch/", member=404, proof=None),
        *_form(f"/admin/workflows/execution/{w.run}/cancel/", shown=None),
        *_form(f"/admin/workflows/execution/{w.failed}/retry/"),
        read(f"/admin/workflows/wait/{w.wait}/answer/", member=404, proof=None),
        *_form(f"/admin/workflows/wait/{w.wait}/reassign/", {"assignees": COLLEAGUE}),
        *_form(f"/admin/approvals/instance/{w.approval}/reassign/", {"task": w.task, "assignees": COLLEAGUE}),
        write(f"/admin/assistant/agent/{w.spare_agent}/publish/", body=dialog),
        write(f"/admin/assistant/agent/{w.agent}/disable/", body=dialog),
    ]


def _site_pages(w):
    def choices(app, model, field):
        return listing("/admin/autocomplete/", {"app_label": app, "model_name": model, "field_name": field})

    role = ContentType.objects.get_for_model(Role).pk
    return [
        listing("/admin/", member=OK),
        neutral("/admin/tenancy/", member=404),
        neutral("/admin/search/", {"s": MARK[:3], "extended": 1}, member=OK),
        neutral("/admin/jsi18n/", member=OK),
        neutral("/admin/logout/", body={}, anonymous=OK, member=OK),
        neutral("/admin/password_change/", member=OK),
        neutral("/admin/password_change/done/", member=OK),
        neutral("/admin/no-such-page", member=404, outsider=404, owner=404),
        read(f"/admin/r/{role}/{w.role}/", member=404, owner=404, proof=None),
        choices("tenancy", "token", "user"),
        choices("tenancy", "user", "roles"),
        choices("assistant", "agent", "model"),
        choices("assistant", "agent", "knowledge_base"),
    ]


class Filled(dict):
    """What is typed into a form. The rest is sent as the owner's page has it."""


class FormValues(HTMLParser):
    """What a browser would send for a page's controls."""

    def __init__(self, html):
        super().__init__()
        self.values, self._open = {}, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type")
        if tag in ("select", "textarea"):
            self._open = tag, name
        elif tag == "option" and "selected" in given:
            self.values.setdefault(self._open[1], []).append(given["value"])
        elif tag == "input" and name and kind not in ("submit", "file"):
            if kind not in ("checkbox", "radio"):
                self.values[name] = [given.get("value") or ""]
            elif "checked" in given:
                self.values.setdefault(name, []).append(given.get("value", "on"))

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] = [data.removeprefix("\n")]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None
