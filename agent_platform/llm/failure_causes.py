"""Explains a failed model call to members who don't manage models.

A failure's own message may quote the server's address and its reply, which are for those who do.
"""

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.llm.replies import ModelError
from agent_platform.tenancy.identity import Identity

MANAGE = "agent:model:update"


def message_for(identity: Identity, error: PlatformError) -> str:
    """Return the error's message for this member: the plain cause, and the details if they manage models."""
    if not isinstance(error, ModelError):
        return error.message
    # The guard refuses an address, or a reply that is too large, with codes of its own.
    code = "MODEL_UNREACHABLE" if error.code.startswith("OUTBOUND_") else error.code
    cause = plain_cause(code, error.provider_status)
    if identity.can(MANAGE):
        return f"{cause} {error.message}" if cause else error.message
    return cause or error.last_cause


def plain_cause(code: str, provider_status: int | None = None) -> str | None:
    """Return the cause in one sentence, or None for a code whose message quotes nothing of the server's."""
    match code, provider_status:
        case "MODEL_CALL_FAILED", 401 | 403:
            return _("The model's provider refused its API key.")
        case "MODEL_CALL_FAILED", 402:
            return _("The account at the model's provider has no credit left.")
        case "MODEL_CALL_FAILED", 404:
            return _("The model's provider does not know the model, or its address is wrong.")
        case "MODEL_CALL_FAILED", 429:
            return _("The model's provider has had too many requests.")
        case "MODEL_CALL_FAILED", _status:
            return _("The model's provider answered with an error.")
        case "MODEL_UNREACHABLE" | "MODEL_NO_ANSWER", _status:
            return _("No answer came from the model's provider.")
        case "MODEL_REPLY_INVALID", _status:
            return _("The reply of the model's provider could not be read.")
    return None
