"""The home page: the first steps for a newcomer, what waits for this member, and the latest runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.contrib import admin
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agent_platform.guards.moderation import moderate
from agent_platform.llm.models import LanguageModel
from agent_platform.package_data import EXAMPLES
from agent_platform.pages import identity_of, member_page
from agent_platform.tenancy.identity import Identity
from tools.approvals.models import Task
from workflows.definitions import operations as definitions
from workflows.definitions.operations import CREATE, QUERY
from workflows.executions import stop_reasons, visibility
from workflows.executions.operations import RUN
from workflows.executions.serializers import ExecutionRow
from workflows.executions.visibility import Viewer
from workflows.inbox import items
from workflows.inbox.models import Notice
from workflows.models import Definition, Execution

EXAMPLE = "approve_expense"
SHOWN = 6
MAX_DRAFTS_CHECKED = 10


@dataclass(frozen=True)
class FirstStep:
    title: str
    text: str
    done: bool
    button: str
    url: str
    """Empty where this member may not take it."""
    posts: bool = False


@dataclass(frozen=True)
class Waiting:
    kind: object
    title: str
    text: str
    time: datetime
    url: str


@login_required
def home(request: HttpRequest) -> HttpResponse:
    if identity_of(request) is None and admin.site.has_permission(request):
        return redirect("admin:index")
    return _home(request)


@member_page
def _home(request: HttpRequest, identity: Identity) -> HttpResponse:
    steps = list(_first_steps(identity)) if identity.can(QUERY) else []
    waiting = items.load(identity.tenant_id, items.waiting(identity)[:SHOWN])
    visible = visibility.visible(identity).defer("pinned")
    runs = list(ExecutionRow.named(identity.tenant_id, visible).order_by("-pk")[:SHOWN])
    stopped = stop_reasons.of_runs(identity, runs)
    context = {
        "steps": steps,
        "done": sum(step.done for step in steps),
        "next": next((step for step in steps if step.url and not step.done), None),
        "waiting": list(map(_waiting, waiting)),
        "runs": [(run, _why_it_ended(Viewer(identity, run), stopped.get(run.pk))) for run in runs],
        "builds": identity.can(QUERY),
    }
    return render(request, "workflows/home.html", context)


def _first_steps(identity: Identity) -> Iterator[FirstStep]:
    """Yield the first steps that this member can take. All who build see "Add a model", as they need one."""
    saved = Definition.rows.of(identity.tenant_id)
    if identity.can(RUN) and (identity.can(CREATE) or saved.filter(code=EXAMPLE).exists()):
        own_runs = Execution.rows.of(identity.tenant_id).filter(user=identity.user_id, headless=False)
        yield FirstStep(
            _("Run an example"),
            _("An expense claim that stops for your approval. It needs no model, and changes nothing."),
            own_runs.filter(workflow_code=EXAMPLE).exists(),
            _("Open the example"),
            reverse("example"),
            posts=True,
        )
    may_add = identity.can("agent:model:create")
    if may_add or identity.can(CREATE):
        yield FirstStep(
            _("Add a model"),
            _("The assistant and the AI steps need one. Any OpenAI-compatible server will do."),
            LanguageModel.rows.of(identity.tenant_id)
            .filter(enabled=True, kind=LanguageModel.Kind.CHAT)
            .exists(),
            _("Add a model"),
            reverse("admin:llm_languagemodel_add") if may_add else "",
        )
    if identity.can(CREATE):
        yield FirstStep(
            _("Draw your own workflow"),
            _("Connect a few steps, try them safely, and see what they would change before you publish."),
            _has_drawn(identity),
            _("Open the designer"),
            reverse("workflows"),
        )


def _has_drawn(identity: Identity) -> bool:
    """Return whether this member has a workflow with a node in it, other than an example or a planned one."""
    examples = [file.stem for file in EXAMPLES.glob("*.json")]
    own = Definition.rows.of(identity.tenant_id).filter(
        owner=identity.user_id, source=Definition.Source.MANUAL
    )
    latest = own.exclude(code__in=examples).order_by("-pk").values_list("dsl", flat=True)
    return any(dsl.get("nodes") for dsl in latest[:MAX_DRAFTS_CHECKED])


def _why_it_ended(viewer: Viewer, reason: stop_reasons.StopReason | None) -> str:
    if reason:
        return f"{reason.text} {reason.comment}"
    return moderate(viewer.error(viewer.execution.error_code, viewer.execution.error_msg) or "")


def _waiting(item: items.Item) -> Waiting:
    if isinstance(item, Notice):
        title, text = moderate(item.title), moderate(f"{item.shown_message} {item.comment}")
        url = reverse("inbox:waiting")
        return Waiting(item.get_kind_display(), title, text, item.update_time, url)
    if isinstance(item, Task):
        title, text = moderate(item.instance.process.name), moderate(item.step_name)
        return Waiting(_("Approval"), title, text, item.create_time, reverse("inbox:task", args=[item.pk]))
    title, text = moderate(item.execution.definition.name), moderate(item.shown_message or item.node_name)
    url = reverse("inbox:wait", args=[item.pk])
    return Waiting(item.get_kind_display(), title, text, item.create_time, url)


@require_POST
@member_page
def example(request: HttpRequest, identity: Identity) -> HttpResponse:
    """Open the first example in the designer. A tenant that lacks it gets it as a draft."""
    identity.require(QUERY)
    found = definitions.versions_of(identity, EXAMPLE).order_by("-version").first()
    if found is None:
        identity.require(CREATE)
        found = definitions.create(identity, (EXAMPLES / f"{EXAMPLE}.json").read_bytes())
    return redirect("designer", found.pk)


urls = [path("", home, name="home"), path("example/", example, name="example")]
