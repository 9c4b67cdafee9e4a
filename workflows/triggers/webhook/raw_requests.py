"""A delivery's bytes and headers, as they were sent."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain

from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import gettext as _

from agent_platform.api import body_limit
from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext

MAX_GZIP_MEMBERS = 100

_CREDENTIAL = re.compile(
    r"authorization|\bauth\b|cookie|credential|hmac|jwt|password|secret|signature|token|(api|access)-?key"
)


class RawBody:
    """A request's body, of which no more than the limit is held in memory."""

    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self._limit = settings.AGENT_MAX_WEBHOOK_BYTES
        self._start = request.read(self._limit + 1)
        self._coding = request.headers.get("Content-Encoding", "").strip().lower() or "identity"

    def check_size(self) -> None:
        size = self._limit + 1 if body_limit.was_cut(self._request) else len(self._start)
        jsontext.check_size(size, _("The request body"), self._limit)

    def signable(self) -> Iterator[Iterator[bytes]]:
        """Yield the forms that a sender may have signed: as it was sent, and before it was compressed."""
        yield chain([self._start], iter(partial(self._request.read, 2**16), b""))
        if self._coding != "identity":
            with suppress(PlatformError):
                yield iter([self.content])

    @cached_property
    def content(self) -> bytes:
        """The whole body, unpacked."""
        self.check_size()
        if self._coding == "identity" or not self._start:
            return self._start
        if self._coding not in ("gzip", "x-gzip", "deflate"):
            message = _("Content-Encoding %(coding)s cannot be read. Use gzip, deflate or none.")
            raise PlatformError("WEBHOOK_BODY_INVALID", message % {"coding": self._coding[:50]}, status=415)
        with suppress(zlib.error):
            content, rest = b"", self._start
            for _member in range(MAX_GZIP_MEMBERS):
                member = zlib.decompressobj(zlib.MAX_WBITS | 32)  # With either gzip's header or zlib's.
                content += member.decompress(rest, self._limit + 1 - len(content))
                jsontext.check_size(len(content), _("The request body, once unpacked,"), self._limit)
                if not member.eof:
                    break
                if not (rest := member.unused_data):
                    return content
        message = _("The request body is not whole %(coding)s data, as Content-Encoding says. Send it again.")
        raise PlatformError("WEBHOOK_BODY_INVALID", message % {"coding": self._coding})


def headers_of(request: HttpRequest) -> dict[str, str]:
    """Return the headers for a run to read. The platform's own checks use `request.headers`.

    Django drops a name with an underscore, which it could not tell from one with a hyphen. Here they differ.
    """
    if not hasattr(request, "scope"):
        return _without_credentials({name.lower(): value for name, value in request.headers.items()})
    values = defaultdict(list)
    for name, value in request.scope["headers"]:
        try:
            text = value.decode()
        except UnicodeDecodeError:
            text = value.decode("latin-1")  # HTTP's own charset. A header cannot name one.
        values[name.decode("latin-1").lower()].append(text)
    return _without_credentials({name: ",".join(texts) for name, texts in values.items()})


def _without_credentials(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if not _CREDENTIAL.search(name.replace("_", "-"))}
