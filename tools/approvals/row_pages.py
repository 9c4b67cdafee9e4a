"""Show a row's approvals on its form's pages. Whoever may read the row sees who decided what, and why."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Prefetch, QuerySet
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from agent_platform.tenancy.identity import Identity
from tools.approvals import instances, processes, subjects
from tools.approvals.models import Instance, Task
from tools.records.forms import access
from tools.records.forms.published import PublishedForm
from tools.records.models import Form
from tools.records.pages import extensions

MAX_EARLIER = 20
"""The number of a row's earlier approvals that its page shows."""


class RowApproval(NamedTuple):
    """An approval with all that a row's page shows of it."""

    approval: Instance
    decisions: list[Task]
    awaited: list[str]
    """The names of those who have yet to decide its present step."""
    warning: str
    """A sentence on how the row differs from what was decided on, or ""."""


class RowApprovals:
    def column(
        self, identity: Identity, form: PublishedForm, ids: Sequence[int]
    ) -> extensions.ListColumn | None:
        latest = subjects.latest_ids(_readable(identity, form).filter(data_id__in=ids))
        if not latest and not processes.on_form(identity.tenant_id, form.code.lower()):
            return None
        by_row = defaultdict(list)
        for each in _row_approvals(identity, latest):
            by_row[each.approval.data_id].append(each)
        cells = {pk: render_to_string("approvals/row_cell.html", {"latest": by_row[pk]}) for pk in ids}
        return extensions.ListColumn(_("Approval"), cells)

    def section(self, identity: Identity, form: PublishedForm, pk: int) -> SafeString | None:
        approvals = _readable(identity, form).filter(data_id=pk)
        latest = subjects.latest_ids(approvals)
        if not latest and not processes.on_form(identity.tenant_id, form.code.lower()):
            return None
        earlier = approvals.exclude(pk__in=latest).order_by("-pk").values_list("pk", flat=True)
        context = {
            "latest": _row_approvals(identity, latest),
            "earlier": _row_approvals(identity, list(earlier[:MAX_EARLIER])),
            "earlier_count": earlier.count(),
        }
        return render_to_string("approvals/row_section.html", context)

    def edit_warning(self, identity: Identity, form: PublishedForm, pk: int) -> str | None:
        approvals = _of_table(identity, form).filter(data_id=pk)
        columns = {field.column for field in form.fields}
        for last in approvals.filter(pk__in=subjects.latest_ids(approvals)).select_related("process", "form"):
            restarts = last.status == Instance.Status.RUNNING or instances.successor(last)
            if restarts and columns.intersection(subjects.columns_of(last.form).values()):
                return _("Changing a value that the approvers see starts this row's approval again.")
        return None


def _of_table(identity: Identity, form: PublishedForm) -> QuerySet[Instance]:
    return Instance.rows.of(identity.tenant_id).filter(table=form.table.pk)


def _readable(identity: Identity, form: PublishedForm) -> QuerySet[Instance]:
    """Return the approvals of the table's forms that this member may read: a comment may quote any field."""
    forms = Form.rows.of(identity.tenant_id).filter(table=form.table.pk).values_list("pk", "code")
    readable = [pk for pk, code in forms if identity.can(access.permission(code, "query"))]
    return _of_table(identity, form).filter(form__in=readable)


def _row_approvals(identity: Identity, ids: list[int]) -> list[RowApproval]:
    """Return these approvals, latest first."""
    tasks = Prefetch("tasks", Task.rows.of(identity.tenant_id).order_by("end_time", "pk"))
    rows = Instance.rows.of(identity.tenant_id).select_related("process", "form", "table")
    approvals = list(rows.filter(pk__in=ids).prefetch_related(tasks).order_by("-pk"))
    warnings = subjects.warnings(approvals)
    return [
        RowApproval(
            each,
            [task for task in each.tasks.all() if task.status in instances.DECIDED],
            [task.username for task in each.tasks.all() if task.status == Task.Status.OPEN],
            warnings[each.pk],
        )
        for each in approvals
    ]


extensions.registered.append(RowApprovals())
