"""Hashes, random bytes and text encodings. Bytes come and go as base64."""

import codecs
import hashlib
import hmac
import os
import re
from base64 import b64decode, b64encode

_HASHES = (
    """md5 sha1 sha224 sha256 sha384 sha512 sha512-256 sha3-224 sha3-256 sha3-384 sha3-512 ripemd160 sm3"""
)
_ALGORITHMS = {name: name.replace("-", "_") for name in _HASHES.split()}
_DECODERS = {
    name: codecs.getincrementaldecoder(name) for name in ("utf-8", "utf-16le", "utf-16be", "latin-1")
}
# Browsers read the five bytes that this code page leaves unassigned as Latin-1 does.
_WINDOWS_1252 = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)}


def digest(algorithm: str, key: str | None, pieces: list[str]) -> str:
    """Return the hash of the pieces, or with a key their HMAC."""
    if (name := _ALGORITHMS.get(re.sub(r"^(?:rsa-)?sha-?", "sha", algorithm.lower()))) is None:
        raise ValueError(f"{algorithm[:50]!r} is not a hash. Choose from: {', '.join(_ALGORITHMS)}")
    hashed = hashlib.new(name) if key is None else hmac.new(b64decode(key), digestmod=name)
    for piece in pieces:
        hashed.update(b64decode(piece))
    return b64encode(hashed.digest()).decode()


def random_bytes(count: int) -> str:
    return b64encode(os.urandom(count)).decode()


def encode_utf8(text: str) -> str:
    return b64encode(text.encode()).decode()


def decode(encoding: str, content: str, fatal: bool, final: bool) -> tuple[str, int]:
    """Return the text, and how many bytes at the end are the start of a character still to come."""
    decoder = _DECODERS[encoding.replace("windows-1252", "latin-1")]("strict" if fatal else "replace")
    try:
        text = decoder.decode(b64decode(content), final)
    except UnicodeDecodeError as error:
        raise TypeError(f"The bytes are not {encoding}, from position {error.start}") from None
    return text.translate(_WINDOWS_1252) if encoding == "windows-1252" else text, len(decoder.getstate()[0])
