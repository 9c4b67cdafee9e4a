"""The member's time zone, for models and planned schedules: "every day at 9" means 9 where they are."""

from typing import Any
from zoneinfo import ZoneInfo

from agent_platform import clock
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from workflows.dsl.reader import read
from workflows.dsl.triggers import ScheduleTrigger


def zone_of(identity: Identity) -> str:
    """Return the member's zone. A token, a thread or the terminal has no current one to go by."""
    return User.rows.of(identity.tenant_id).get(pk=identity.user_id).time_zone or "UTC"


def today_in_words(identity: Identity) -> str:
    """Return the sentence that tells a model this member's zone, and the date there."""
    zone = zone_of(identity)
    return f"Their time zone is {zone}, where today is {clock.now().astimezone(ZoneInfo(zone)):%A %Y-%m-%d}."


def zoned(dsl: dict[str, Any], base: dict[str, Any], zone: str) -> dict[str, Any]:
    """Give a schedule that names no zone the one that it had before this revision, or else this one."""
    match dsl:
        case {"trigger": {"type": "schedule" | "trigger.schedule", "config": dict(config)} as trigger}:
            before = read({"trigger": base.get("trigger")})[0].trigger
            usual = before.timezone if isinstance(before, ScheduleTrigger) else zone
            config = config | {"timezone": config.get("timezone") or usual}
            return {**dsl, "trigger": {**trigger, "config": config}}
    return dsl
