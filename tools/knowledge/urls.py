from drf_spectacular.utils import extend_schema, extend_schema_view

from tools.knowledge.api import router

urlpatterns = router.urls

# The router describes only JSON bodies.
_FILES = {
    "type": "object",
    "required": ["file"],
    "properties": {"file": {"type": "array", "items": {"type": "string", "format": "binary"}}},
}
[_upload] = [url.callback for url in urlpatterns if str(url.pattern).endswith("/upload")]
extend_schema_view(post=extend_schema(request={"multipart/form-data": _FILES}))(_upload)
