"""The registry of permissions. Apps add to it from their `ready()`."""

from collections.abc import Callable, Iterable, Mapping

from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from agent_platform.errors import PlatformError, suggestion

Source = Callable[[int], Mapping[str, StrOrPromise]]

_VERBS = {
    "query": gettext_lazy("View {things}"),
    "create": gettext_lazy("Add {things}"),
    "update": gettext_lazy("Change {things}"),
    "delete": gettext_lazy("Delete {things}"),
}
_labels: dict[str, StrOrPromise] = {}
_sources: list[Source] = []


def register(name: str, label: StrOrPromise) -> None:
    _labels[name] = label


def register_area(area: str, things: StrOrPromise, verbs: Iterable[str] = tuple(_VERBS)) -> None:
    """Register `area:query`, `:create`, `:update` and `:delete`. `things` is the plural in their labels."""
    for verb in verbs:
        register(f"{area}:{verb}", format_lazy(_VERBS[verb], things=things))


def register_source(source: Source) -> None:
    """Register permissions that differ by tenant: `source(tenant_id)` returns their labels by name."""
    if source not in _sources:
        _sources.append(source)


def catalogue(tenant_id: int | None) -> dict[str, str]:
    """Return the label of every permission that can be granted in this tenant, by its name."""
    labels = dict(_labels)
    if tenant_id is not None:
        for source in _sources:
            labels.update(source(tenant_id))
    return {name: str(labels[name]) for name in sorted(labels)}


def check_known(tenant_id: int | None, names: Iterable[str]) -> None:
    known = catalogue(tenant_id)
    for name in names:
        if name not in known:
            raise PlatformError(
                "PERMISSION_UNKNOWN",
                _("There is no permission %(name)s. %(hint)s")
                % {"name": name, "hint": suggestion(name, known)},
            )
