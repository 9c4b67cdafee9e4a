"""The routes that load balancers, supervisors and Prometheus ask. See docs/monitoring.md."""

from hmac import compare_digest

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.middleware import common
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agent_platform.api.envelope import failure, success
from agent_platform.errors import PlatformError
from agent_platform.monitoring import readiness
from agent_platform.monitoring.metrics import exposition
from agent_platform.tenancy.logins import bearer_token

PROBES = ("/healthz", "/readyz", "/metrics")


@require_safe
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """Say whether this process can read and write its database."""
    problem = readiness.storage_problem()
    return _not_ready(str(problem)) if problem else success("ok")


@require_safe
@never_cache
def readyz(request: HttpRequest) -> HttpResponse:
    """Say whether the whole installation can do its work."""
    report = readiness.check()
    checks = {each.name: each.status for each in report.checks}
    return success(checks) if report.is_ready else _not_ready(" ".join(report.problems), checks)


def _not_ready(message: str, checks: dict[str, str] | None = None) -> HttpResponse:
    response = failure(PlatformError("NOT_READY", message, status=503, data=checks))
    # Django would log an error for each poll. Readiness logs each change.
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.AGENT_METRICS_TOKEN:
        message = _("Metrics are off. Set AGENT_METRICS_TOKEN to turn them on.")
        return failure(PlatformError("NOT_FOUND", message, status=404))
    token = bearer_token(request.headers.get("Authorization", "")) or ""
    if not compare_digest(token.encode(), settings.AGENT_METRICS_TOKEN.encode()):
        message = _("Send the value of AGENT_METRICS_TOKEN in the header “Authorization: Bearer TOKEN”.")
        return failure(PlatformError("NOT_AUTHENTICATED", message, status=401))
    return HttpResponse(exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")


class CommonMiddleware(common.CommonMiddleware):
    """Exempts PROBES from ALLOWED_HOSTS, as they are asked for by address."""

    def process_request(self, request: HttpRequest) -> HttpResponsePermanentRedirect | None:
        return None if request.path_info in PROBES else super().process_request(request)
