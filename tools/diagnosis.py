"""The registry behind the tool `diagnose_not_working`. An app adds to it from its `toolset`:

@diagnoser("form")
def diagnose_form(identity: Identity, target: str) -> Iterator[Fault]:
    identity.require("agent:form:query")
    ...
    yield Fault(cause=_("The form is a draft."), fix=_("Publish it."))
"""

from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TypeVar

from django.core.exceptions import ImproperlyConfigured
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, suggestion
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import StrictModel


class Fault(StrictModel):
    cause: str
    fix: str


Diagnoser = Callable[[Identity, str], Iterable[Fault]]
D = TypeVar("D", bound=Diagnoser)

_diagnosers: dict[str, Diagnoser] = {}
DIAGNOSERS: Mapping[str, Diagnoser] = MappingProxyType(_diagnosers)


def diagnoser(target_type: str) -> Callable[[D], D]:
    """Register a function, which must check its own permission and yield a fault for a missing target."""

    def register(function: D) -> D:
        if target_type in _diagnosers:
            raise ImproperlyConfigured(f"{_diagnosers[target_type].__module__} diagnoses {target_type} too.")
        _diagnosers[target_type] = function
        return function

    return register


def diagnose(identity: Identity, target_type: str, target: str) -> list[Fault]:
    if (function := DIAGNOSERS.get(target_type.strip().lower())) is None:
        raise PlatformError(
            "DIAGNOSIS_TARGET_UNKNOWN",
            _("The targetType %(type)r cannot be diagnosed. %(fix)s")
            % {"type": target_type, "fix": suggestion(target_type, DIAGNOSERS)},
        )
    return list(function(identity, target.strip()))
