"""Reads a form as it was last published, which is the version that pages and row writes use."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Exists, QuerySet
from django.utils.translation import gettext as _

from agent_platform.db.prepared import first, prepared
from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from tools.changes import Rehearsal
from tools.records import signals
from tools.records.forms import access, lookup, specs
from tools.records.models import Form, Table
from tools.records.tables import locks


@dataclass(frozen=True, slots=True)
class PublishedForm:
    code: str
    name: str
    table: Table
    fields: tuple[specs.FormField, ...]
    """The published fields, each of which names its column."""
    idle_followers: frozenset[signals.Follower] = frozenset()
    """The `signals.followers` that found no trigger or approval process to act on its rows."""

    def permission(self, verb: access.Verb) -> str:
        return access.permission(self.code, verb)


def find(rehearsal: Rehearsal, code: str) -> PublishedForm:
    form = lookup.find(rehearsal, code)
    if not form.published:
        message = _("The form %(code)s is a draft. Publish it, in the admin or with form_publish_bundle.")
        raise PlatformError("FORM_NOT_PUBLISHED", message % {"code": form.code}, status=409)
    return of(form)


def of(form: Form) -> PublishedForm:
    return PublishedForm(form.code, form.published_name, form.table, specs.parse(form.published))


def current(identity: Identity, code: str) -> PublishedForm:
    """Return a published form for a real call. It is read every time, and rebuilt only if it has changed."""
    return _read(identity, code, "") or find(Rehearsal(identity), code)


def held(identity: Identity, code: str, *, alone: bool) -> PublishedForm:
    """Return a published form with its table locked as by `locks.hold`. As a rule that takes one query."""
    if form := _read(identity, code, locks.clause(alone=alone)):
        return form
    form = find(Rehearsal(identity), code)
    return replace(form, table=locks.hold(form.table, alone=alone))


def _read(identity: Identity, code: str, lock: str) -> PublishedForm | None:
    key = code.lower()
    stored = first(_reader(lock)(identity.tenant_id, key)) if specs.CODE.fullmatch(key) else None
    return _built(*stored) if stored else None


_TABLE_FIELDS = ("id", "tenant_id", "name", "definition", "revision")


@cache
def _reader(lock: str) -> Callable[[int, str], list[tuple[Any, ...]]]:
    return prepared(_stored, suffix=lock)


def _stored(tenant_id: int, key: str) -> QuerySet[Form, tuple[Any, ...]]:
    forms = Form.rows.of(tenant_id).filter(key=key).exclude(published="")
    followed = (Exists(each(tenant_id, key)) for each in signals.followers)
    of_table = (f"table__{name}" for name in _TABLE_FIELDS)
    return forms.values_list("code", "published_name", "published", *of_table, *followed)


@lru_cache(maxsize=512)
def _built(code: str, name: str, fields: str, *rest: Any) -> PublishedForm:
    of_table, followed = rest[: len(_TABLE_FIELDS)], rest[len(_TABLE_FIELDS) :]
    idle = frozenset(each for each, found in zip(signals.followers, followed, strict=True) if not found)
    table = Table.from_db(DEFAULT_DB_ALIAS, _TABLE_FIELDS, of_table)
    return PublishedForm(code, name, table, specs.parse(fields), idle)
