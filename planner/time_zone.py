"""The member's time zone, for models and planned schedules: "every day at 9" means 9 where they are."""

from zoneinfo import ZoneInfo

from agent_platform import clock
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User


def zone_of(identity: Identity) -> str:
    """Return the member's zone. A token, a thread or the terminal has no current one to go by."""
    return User.rows.of(identity.tenant_id).get(pk=identity.user_id).time_zone or "UTC"


def today_in_words(identity: Identity) -> str:
    """Return the sentence that tells a model this member's zone, and the date there."""
    zone = zone_of(identity)
    return f"Their time zone is {zone}, where today is {clock.now().astimezone(ZoneInfo(zone)):%A %Y-%m-%d}."
