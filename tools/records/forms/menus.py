"""Lists the published forms in the members' navigation."""

from django.db.models import F
from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform.db.collation import Alphabetical
from agent_platform.navigation import Link, Section
from agent_platform.tenancy.identity import Identity
from tools.records.forms.access import permission
from tools.records.models import Form


def sections(identity: Identity) -> list[Section]:
    """Return the forms whose rows this member may see or add to, by menu. Those without one are last."""
    forms = (
        Form.rows.of(identity.tenant_id)
        .exclude(published_name="")
        .order_by(
            F("menu__position").asc(nulls_last=True),
            Alphabetical("menu__name"),
            Alphabetical("published_name"),
            "key",
        )
    )
    links: dict[str, list[Link]] = {}
    for code, name, menu in forms.values_list("code", "published_name", "menu__name"):
        if identity.can(permission(code, "query")) or identity.can(permission(code, "create")):
            link = Link(name, reverse("records:rows", args=[code]), icon="table_rows")
            links.setdefault(menu or _("Forms"), []).append(link)
    return [Section(title, found) for title, found in links.items()]
