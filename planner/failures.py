"""A model's failure, as it is told to the member who asked for a plan or a reply."""

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.llm.calls import ModelError
from agent_platform.tenancy.identity import Identity

# Their own messages say all that would help, or name who can.
_COMPLETE = {"MODEL_REFUSED", "MODEL_STREAM_BROKEN"}


def explained(error: PlatformError, identity: Identity) -> PlatformError:
    """Return the error with advice that this member can follow. A model's own is for whoever set it up."""
    if not isinstance(error, ModelError) or error.code.startswith("AGENT_") or error.code in _COMPLETE:
        return error
    sentences = [error.message]
    if error.code == "MODEL_REPLY_TRUNCATED":
        sentences = [_("The model reached its limit before the end of its reply. Ask for less at a time.")]
    elif error.code == "MODEL_REPLY_EMPTY":
        sentences = [_("The model gave an empty reply. Try again, or reword the request.")]
    elif error.retryable:
        sentences.append(_("This may pass, so try again in a while."))
    if not identity.can("agent:model:update"):
        sentences.append(_("An administrator can test and change the model, under Models."))
    return ModelError(error.code, " ".join(sentences), status=error.status, retryable=error.retryable)
