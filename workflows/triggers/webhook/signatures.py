"""Verifies a delivery's token or signature, over the raw bytes and in constant time."""

import hmac
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256

from agent_platform import clock, surrogates

TOLERANCE_SECONDS = 300

Headers = Mapping[str, str]
Chunks = Iterable[bytes]


def verified(auth_type: str | None, key: bytes, headers: Headers, body: Chunks) -> bool:
    check = _CHECKS.get(auth_type or "")
    return check is not None and check(key, headers, body)


def key(auth_type: str | None, secret: str) -> bytes:
    """Return the key that a secret gives for this type. It is empty if the secret is of no use."""
    if auth_type != "standard":
        return as_bytes(secret)
    try:
        return b64decode(secret.removeprefix("whsec_") + "==")
    except ValueError:
        return b""


def as_bytes(secret: str) -> bytes:
    return surrogates.encode_losslessly(secret)


def _token(key: bytes, headers: Headers, body: Chunks) -> bool:
    # As digests, so that the time taken doesn't give the length away.
    sent = _as_sent(headers.get("X-Webhook-Token", "").strip(" \t"))
    return hmac.compare_digest(sha256(sent).digest(), sha256(key).digest())


def _hmac(key: bytes, headers: Headers, body: Chunks) -> bool:
    offered = headers.get("X-Webhook-Signature", "").lower().replace(",", " ").split()
    return _among(_sign(key, body).hex(), (each.removeprefix("sha256=") for each in offered))


def _github(key: bytes, headers: Headers, body: Chunks) -> bool:
    offered = headers.get("X-Hub-Signature-256", "").lower().replace(",", " ").split()
    return _among("sha256=" + _sign(key, body).hex(), offered)


def _stripe(key: bytes, headers: Headers, body: Chunks) -> bool:
    offered = headers.get("Stripe-Signature", "").replace(",", " ").split()
    timestamp = next((each.removeprefix("t=") for each in offered if each.startswith("t=")), "")
    return _is_recent(timestamp) and _among("v1=" + _sign(key, body, timestamp).hex(), offered)


def _standard(key: bytes, headers: Headers, body: Chunks) -> bool:
    message_id, timestamp = headers.get("webhook-id", ""), headers.get("webhook-timestamp", "")
    if not (message_id and _is_recent(timestamp)):
        return False
    signature = b64encode(_sign(key, body, message_id, timestamp)).decode()
    return _among("v1," + signature, headers.get("webhook-signature", "").split())


_CHECKS: dict[str, Callable[[bytes, Headers, Chunks], bool]] = {
    "hmac": _hmac,
    "token": _token,
    "github": _github,
    "stripe": _stripe,
    "standard": _standard,
}


def _sign(key: bytes, body: Chunks, *before: str) -> bytes:
    signature = hmac.new(key, b"".join(_as_sent(each) + b"." for each in before), sha256)
    for chunk in body:
        signature.update(chunk)
    return signature.digest()


def _among(expected: str, offered: Iterable[str]) -> bool:
    """Return whether any signature matches: a sender that is changing its secret signs with both."""
    return any(hmac.compare_digest(expected.encode(), _as_sent(each)) for each in offered)


def _is_recent(timestamp: str) -> bool:
    is_number = re.fullmatch("[0-9]{1,12}", timestamp) is not None
    return is_number and abs(clock.now().timestamp() - int(timestamp)) <= TOLERANCE_SECONDS


def _as_sent(header: str) -> bytes:
    """Return a header's original bytes, which Django has read as Latin-1."""
    return header.encode("latin-1", errors="backslashreplace")
