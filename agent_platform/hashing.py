"""Makes the digests that stand in for keys in the database."""

from hashlib import sha256

from agent_platform.guards import jsontext


def key_hash(*parts: object) -> str:
    """Return the digest under which a key is stored, so that it matches exactly, whatever its length."""
    return sha256(jsontext.dumps(parts).encode()).hexdigest()
