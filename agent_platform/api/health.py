import logging

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.middleware import common
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agent_platform.api.envelope import failure, success
from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import Tenant

logger = logging.getLogger(__name__)


@require_safe
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        Tenant.objects.exists()
    except DatabaseError as error:
        logger.error("The database is not ready: %s", error)
        message = _("The database cannot be reached, or has not been migrated.")
        return failure(PlatformError("NOT_READY", message, status=503))
    return success("ok")


class CommonMiddleware(common.CommonMiddleware):
    """Exempts /healthz from ALLOWED_HOSTS, as a load balancer asks for it by address."""

    def process_request(self, request: HttpRequest) -> HttpResponsePermanentRedirect | None:
        return None if request.path_info == "/healthz" else super().process_request(request)
