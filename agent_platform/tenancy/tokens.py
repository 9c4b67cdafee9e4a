"""API tokens. They are long and random, so a plain hash is enough to keep them."""

from hashlib import sha256
from secrets import token_urlsafe

from django.db.models import QuerySet

from agent_platform import surrogates
from agent_platform.db.prepared import first, prepared
from agent_platform.tenancy.models import Token, User


def issue_token(user: User, name: str = "") -> str:
    """Create a token and return its text, which is not stored and cannot be read again."""
    token = Token(user=user, name=name)
    text = mint(token)
    token.save()
    return text


def mint(token: Token) -> str:
    """Generate a token's text, set its prefix and hash on the unsaved row, and return the text."""
    text = f"agt_{token_urlsafe(32)}"
    token.prefix, token.digest = text[:10], _digest(text)
    return text


def user_for_token(text: str) -> User | None:
    return first(_holder(_digest(text)))


@prepared
def _holder(digest: str) -> QuerySet[User]:
    return User.rows.across_tenants().filter(tokens__digest=digest, is_active=True)


def _digest(text: str) -> str:
    return sha256(surrogates.replace(text).encode()).hexdigest()
