"""Encryption at rest, under keys derived from SECRET_KEY and SECRET_KEY_FALLBACKS."""

from base64 import urlsafe_b64encode
from functools import cache

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac


def cipher() -> MultiFernet:
    """Return a cipher that encrypts with the current key, and decrypts with it or with a fallback."""
    return MultiFernet(_fernet(key) for key in [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS])


@cache
def _fernet(key: str) -> Fernet:
    derived = salted_hmac("agent-platform", "secrets at rest", secret=key, algorithm="sha256")
    return Fernet(urlsafe_b64encode(derived.digest()))
