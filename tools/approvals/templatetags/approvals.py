"""Template tags that show an approval with its form's titles, on the approver's card and the row's pages."""

from django import template
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from agent_platform.guards.moderation import moderate
from agent_platform.pages import identity_of
from agent_platform.stored_text import translated
from tools.approvals import facts, subjects
from tools.approvals.models import Instance, Task
from tools.records.forms import access

register = template.Library()
register.filter("moderated", moderate)
register.filter("approval_facts", facts.of)


@register.filter
def approval_reason(approval: Instance) -> str:
    return moderate(translated(approval.reason))


@register.simple_tag
def approval_row(request: HttpRequest, approval: Instance) -> str:
    """Name the row, with a link to it for a member who may read it."""
    form, identity = approval.form, identity_of(request)
    text = moderate(subjects.name_of(approval))
    if form and identity and identity.can(access.permission(form.code, "query")):
        return format_html(
            '<a href="{}">{}</a>', reverse("records:row", args=[form.code, approval.data_id]), text
        )
    return text


@register.filter
def task_in_its_place(task: Task) -> int | None:
    """Return the id of this approver's open task in a later approval of the same row, if there is one."""
    approval = task.instance
    if task.status == Task.Status.OPEN or approval.table_id is None:
        return None
    tasks = Task.rows.of(task.tenant_id).filter(
        user=task.user_id,
        status=Task.Status.OPEN,
        instance__gt=approval.pk,
        instance__table=approval.table_id,
        instance__data_id=approval.data_id,
        instance__process__key=approval.process.key,
    )
    return tasks.values_list("pk", flat=True).first()
