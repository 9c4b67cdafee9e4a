"""A write tool whose detail is typed, and draws and counts itself."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from agent_platform.effects import Effect
from agent_platform.tenancy.scoping import find
from agent_platform.validation import StrictModel
from tests.plugin.models import Note
from tools.changes import Change, Late, Phrase, Rehearsal, Unknown
from tools.details import Detail, Drawing
from tools.registry import Call, Risk, tool


class Correction(StrictModel):
    id: int
    words: dict[str, Late[str]]
    signed_by: Late[str] = "nobody"


class CorrectionDetail(Detail, name="plugin.correction"):
    overwrites_record = True

    words: dict[str, Late[str]]
    signed_by: Late[str]

    def draw(self, drawing: Drawing) -> None:
        drawing.value(_("Name"), self.signed_by)
        drawing.table(["Wrong", "Right"], self.words.items())
        drawing.sql(["UPDATE note SET text = ?"])

    @classmethod
    def in_headline(cls, count: int) -> str:
        return ngettext("correct %(count)d note", "correct %(count)d notes", count)


def _corrected(text: str, words: dict[str, Late[str]]) -> Late[str]:
    for wrong, right in words.items():
        if isinstance(right, Unknown):
            return right
        text = text.replace(wrong, right)
    return text


def describe(rehearsal: Rehearsal, args: Correction) -> Change:
    note = Note.rows.of(rehearsal.tenant_id).filter(pk=args.id).first()
    return Change(
        Phrase(gettext_noop("Correct note %(id)s"), {"id": args.id}),
        target=str(args.id),
        detail=CorrectionDetail(words=args.words, signed_by=args.signed_by),
        subject=f"note:{args.id}",
        before=note and {"text": note.text},
        after=note and {"text": _corrected(note.text, args.words)},
    )


def rehearse(rehearsal: Rehearsal, args: Correction) -> dict[str, int]:
    return {"id": find(Note.rows.of(rehearsal.tenant_id), "NOTE_NOT_FOUND", pk=args.id).pk}


@tool(
    risk=Risk.LOW,
    effect=Effect.DATABASE,
    detail=CorrectionDetail,
    describe=describe,
    rehearse=rehearse,
    trusted_result=True,
)
def note_correct(call: Call, args: Correction) -> dict[str, int]:
    """Replaces words in a note."""
    note = find(Note.rows.of(call.identity.tenant_id), "NOTE_NOT_FOUND", pk=args.id)
    call.change = describe(Rehearsal(call.identity), args)
    note.text = _corrected(note.text, args.words)
    note.save()
    return {"id": note.pk}
