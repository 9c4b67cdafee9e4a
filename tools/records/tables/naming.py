"""The naming policy. Every name that reaches SQL has come through here."""

import re
from hashlib import sha256

from django.utils.translation import gettext as _

from agent_platform import surrogates

MAX_LENGTH = 64
SYSTEM_COLUMNS = ("id", "creator", "create_time", "update_time", "deleted")
_INNODB_COLUMNS = ("db_row_id", "db_trx_id", "db_roll_ptr", "fts_doc_id")
_WORDS = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")


def identifier(typed: str) -> str:
    name = typed.strip().lower()
    if len(name) > MAX_LENGTH:
        raise ValueError(_("A name has at most %(limit)d characters. Shorten it.") % {"limit": MAX_LENGTH})
    if not _WORDS.fullmatch(name):
        message = _(
            '"%(name)s" is not a valid name. Start with a letter, and use a to z and digits, with single '
            "underscores between words."
        )
        raise ValueError(message % {"name": surrogates.escape(name)})
    return name


def table_name(typed: str) -> str:
    name = identifier(typed)
    if not name.startswith("biz_"):
        raise ValueError(_("A table's name starts with biz_, as in biz_%(name)s.") % {"name": name})
    return name


def column_name(typed: str) -> str:
    name = identifier(typed)
    if name in SYSTEM_COLUMNS:
        message = _("Every table gets the column %(name)s by itself. Leave it out, or choose another name.")
        raise ValueError(message % {"name": name})
    if name in _INNODB_COLUMNS:
        raise ValueError(_("MySQL keeps the name %(name)s for itself. Choose another.") % {"name": name})
    return name


def namespace(tenant_id: int) -> str:
    return f"t{tenant_id:010d}_"


def physical_name(tenant_id: int, table: str, index: str | None = None) -> str:
    """Return the SQL name of a tenant's table, or of an index of it. No other name may be touched."""
    name = namespace(tenant_id) + table_name(table)
    # No typed name has a double underscore, so none can pass for an index or for a shortened name.
    if index is not None:
        name += "__" + identifier(index)
    if len(name) <= MAX_LENGTH:
        return name
    return f"{name[: MAX_LENGTH - 19]}___{sha256(name.encode()).hexdigest()[:16]}"


def typed_name(tenant_id: int, physical: str) -> str | None:
    """Return the table's name that `physical_name` turned into this one, if that can be told."""
    name = physical.removeprefix(namespace(tenant_id))
    return name if _WORDS.fullmatch(name) else None
