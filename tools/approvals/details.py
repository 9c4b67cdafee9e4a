"""The detail of a process's deployment, as the manifest card draws and counts it."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from tools.changes import ChangeKind, Late
from tools.details import CardValue, Detail, Drawing, Record
from tools.details.values import value_of, with_blanks


class DeploymentDetail(Detail, name="process.deploy", kind=ChangeKind.PROCESS_DEPLOY):
    name: Late[str]
    steps: Late[list[Record]]
    form_design_code: Late[str] | None = None

    def draw(self, drawing: Drawing) -> None:
        # The summary has only the name, and it is the key that decides which process is replaced.
        drawing.value(_("Process key"), with_blanks(drawing.target))
        drawing.records(_("Steps"), self.steps, {_("Step"): "name", _("Decided by"): _pop_approvers})
        drawing.optional(_("Starts for each new row of"), self.form_design_code)

    @classmethod
    def in_headline(cls, count: int) -> str:
        return ngettext("deploy %(count)d approval process", "deploy %(count)d approval processes", count)


def _pop_approvers(step: Record) -> CardValue:
    everyone, role, users = step.pop("mode", "") == "all", step.pop("role", None), step.pop("users", None)
    names = [value_of(each) for each in (users if isinstance(users, list) else [role or users])]
    if role:
        words = _("everyone in the role %(who)s") if everyone else _("anyone in the role %(who)s")
    elif isinstance(users, list) and len(users) == 1:
        words = "%(who)s"
    else:
        words = _("all of %(who)s") if everyone else _("any one of %(who)s")
    least_settled = max(names, key=lambda name: name.unsettled, default=CardValue())
    return least_settled._replace(text=words % {"who": ", ".join(name.text for name in names)})
