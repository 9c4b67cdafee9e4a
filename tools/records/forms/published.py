"""Forms as members, and so rows, know them."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from tools.changes import Rehearsal
from tools.records.forms import access, register, specs
from tools.records.models import Table


@dataclass(frozen=True, slots=True)
class PublishedForm:
    code: str
    name: str
    table: Table
    fields: tuple[specs.FormField, ...]
    """Each names its column."""

    def permission(self, verb: access.Verb) -> str:
        return access.permission(self.code, verb)


def find(rehearsal: Rehearsal, code: str) -> PublishedForm:
    form = register.find(rehearsal, code)
    if not form.published:
        message = _("The form %(code)s is a draft. Publish it, in the admin or with form_publish_bundle.")
        raise PlatformError("FORM_NOT_PUBLISHED", message % {"code": form.code}, status=409)
    return PublishedForm(form.code, form.published_name, form.table, specs.parse(form.published))
