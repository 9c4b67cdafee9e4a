"""Reads from the standard OTEL_ variables whether traces are wanted, and checks that they can be sent."""

import os
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from django.core import checks
from django.utils.translation import gettext as _

PACKAGES = ("opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http")
PROTOCOL = "http/protobuf"


def is_asked_for() -> bool:
    if _value("OTEL_SDK_DISABLED") == "true" or _value("OTEL_TRACES_EXPORTER") == "none":
        return False
    names = "OTEL_TRACES_EXPORTER", "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
    return any(map(_value, names))


def is_for_console() -> bool:
    return _value("OTEL_TRACES_EXPORTER") == "console"


def can_send() -> bool:
    return _is_installed() and not _unsupported()


def check(**_context: Any) -> list[checks.CheckMessage]:
    """Warn of traces that are asked for in vain. It is no error, as a cluster may set these for all."""
    if not is_asked_for():
        return []
    found = [
        (
            _("No trace is sent, as %(name)s is %(value)s.") % {"name": name, "value": _value(name)},
            _("Set it to %(value)s.") % {"value": wanted},
        )
        for name, wanted in _unsupported().items()
    ]
    if not _is_installed():
        message = _(
            "The OTEL_ variables ask for traces, but none is sent, as OpenTelemetry is not installed."
        )
        found.append((message, _('Install the extra `otel`, as in: pip install ".[otel]"')))
    return [checks.Warning(message, hint=hint, id="agent_platform.W003") for message, hint in found]


def _unsupported() -> dict[str, str]:
    """Return the variables that ask for what we cannot do, each with the value that would work."""
    if is_for_console():
        return {}
    protocol = "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"
    wanted = {
        "OTEL_TRACES_EXPORTER": "otlp",
        protocol if _value(protocol) else "OTEL_EXPORTER_OTLP_PROTOCOL": PROTOCOL,
    }
    return {name: value for name, value in wanted.items() if _value(name) not in ("", value)}


def _is_installed() -> bool:
    try:
        return all(map(version, PACKAGES))
    except PackageNotFoundError:
        return False


def _value(name: str) -> str:
    return os.environ.get(name, "").strip().lower()
