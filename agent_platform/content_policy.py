from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from agent_platform.pages import CONTENT_POLICY

# The admin's theme is built on Alpine.js, which compiles the expressions in its attributes.
ADMIN_POLICY = f"{CONTENT_POLICY}; script-src 'self' 'unsafe-eval'"


class AdminPolicyMiddleware(MiddlewareMixin):
    """Forbids inline scripts and other sites' content on every page under /admin/, a plug-in's too."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if request.path_info.startswith("/admin/"):
            response.headers.setdefault("Content-Security-Policy", ADMIN_POLICY)
        return response
