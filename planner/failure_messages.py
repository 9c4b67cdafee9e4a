"""Words the failure of a plan or a reply for the member who asked for it."""

from typing import NamedTuple, Self

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agent_platform.errors import PlatformError
from agent_platform.i18n import joined
from agent_platform.llm import failure_causes
from agent_platform.llm.calls import ModelError
from agent_platform.tenancy.identity import Identity

# The messages of these errors already say what to do, or who can help.
_COMPLETE = {"MODEL_REFUSED", "MODEL_STREAM_BROKEN"}
MAX_DENIALS_SHOWN = 10


class Denial(NamedTuple):
    """A permission that the member lacks, or else a message about another thing that they may not do."""

    message: str = ""
    permission: str = ""

    @classmethod
    def of(cls, error: PlatformError) -> Self:
        match error.data:
            case {"permission": str(permission)}:
                return cls(permission=permission)
        return cls(error.message)


def in_sentences(denials: list[Denial]) -> list[str]:
    """Return the denials' messages, and one that names all the permissions."""
    sentences = [each.message for each in denials if each.message][:MAX_DENIALS_SHOWN]
    if permissions := [each.permission for each in denials if each.permission]:
        message = ngettext(
            "You lack the permission %(permissions)s. An administrator can grant it.",
            "You lack the permissions %(permissions)s. An administrator can grant them.",
            len(permissions),
        )
        sentences.append(message % {"permissions": joined(permissions)})
    return sentences


def explained(error: PlatformError, identity: Identity) -> PlatformError:
    """Return the error with advice that this member can follow. A ModelError's own is for administrators."""
    if not isinstance(error, ModelError) or error.code.startswith("AGENT_"):
        return error
    sentences = [failure_causes.message_for(identity, error)]
    if error.code in _COMPLETE:
        return ModelError(error.code, sentences[0], status=error.status, retryable=error.retryable)
    if error.code == "MODEL_REPLY_TRUNCATED":
        sentences = [_("The model reached its limit before the end of its reply. Ask for less at a time.")]
    elif error.code == "MODEL_REPLY_EMPTY":
        sentences = [_("The model gave an empty reply. Try again, or reword the request.")]
    elif error.retryable:
        sentences.append(_("This may pass, so try again in a while."))
    if not identity.can(failure_causes.MANAGE):
        sentences.append(who_can_help())
    return ModelError(error.code, " ".join(sentences), status=error.status, retryable=error.retryable)


def who_can_help() -> str:
    return _("An administrator can test and change the model, under Models.")
