"""Draws the manifest card. Colour only repeats what the words say."""

from collections.abc import Iterator

from django.utils.translation import gettext as _
from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from manifest.card.build import Card, CardEntry, Tag
from manifest.card.notes import Note
from tools.details.values import CardTable, CardValue
from workflows.terminal.screen import Screen, plain

_STYLES = {"plain": "dim", "good": "green", "unsure": "yellow", "bad": "red", "grave": "bold red"}
_MARKS = {"good": "✓", "unsure": "?", "bad": "✗"}
_STATES = {"changes": ("", "bold"), "nothing": ("✓ ", "bold green"), "degraded": ("!! ", "bold red")}


def show(screen: Screen, card: Card) -> None:
    screen.draw(Padding(Group(*_parts(card)), (1, 0, 1, 2)))


def headline(card: Card) -> Text:
    mark, style = _STATES[card.state]
    return Text.assemble((mark + plain(card.headline), style), _risk(card.risk) if card.risk else "")


def _parts(card: Card) -> Iterator[RenderableType]:
    yield headline(card)
    for remark in card.remarks:
        yield Text(str(remark.text), _STYLES[remark.tone])
    if card.warning:
        yield from _note(card.warning)
    for number, entry in enumerate(card.changes, 1):
        yield Text()
        yield _hanging(f"{number}.".ljust(len(str(len(card.changes))) + 1), Group(*_entry(entry)))
    if card.undos:
        yield Text(f"\n{card.undos_title}", "bold")
    for entry in card.undos:
        yield _hanging("-", Group(*_entry(entry)))
    for note in card.notes:
        yield from _note(note)


def _note(note: Note) -> Iterator[RenderableType]:
    yield Text(f"\n{note.title}", "bold")
    yield from (_hanging("-", Text(plain(sentence))) for sentence in note.sentences)


def _entry(entry: CardEntry) -> Iterator[RenderableType]:
    yield Text.assemble((plain(entry.summary), "bold"), _risk(entry.risk))
    if entry.terms:
        yield Text(plain(" · ".join(entry.terms)), "dim")
    yield from (_hanging("-", Text(plain(sentence))) for sentence in entry.paths)
    for table in entry.tables:
        if table.caption:
            yield Text(f"{table.caption}:")
        yield _table(table)
    if entry.sql:
        yield Text(_("`workflow preview --json` has the SQL."), "dim")
    for verdict in entry.verdicts:
        words = Text(str(verdict.text), _STYLES[verdict.tone])
        mark = Text(_MARKS.get(verdict.tone, "↩"), _STYLES[verdict.tone])
        yield _hanging(mark, Text.assemble(words, f": {plain(verdict.reason)}" if verdict.reason else ""))


def _risk(risk: Tag) -> Text:
    return Text.assemble("  ", (f"[{risk.text}]", _STYLES[risk.tone]))


def _hanging(mark: str | Text, body: RenderableType) -> Grid:
    grid = Grid.grid(Column(no_wrap=True), Column(overflow="fold", ratio=1), padding=(0, 1), expand=True)
    grid.add_row(mark, body)
    return grid


def _table(table: CardTable) -> Grid:
    """Return a table with borders, so that a line of a value cannot pass for one of the card's own."""
    columns = (Column(Text(plain(name)), overflow="fold") for name in table.head or ["", ""])
    grid = Grid(*columns, box=box.ROUNDED, border_style="dim", show_header=bool(table.head))
    for row in table.rows:
        grid.add_row(*map(_value, row))
    return grid


def _value(value: CardValue) -> Text:
    text = "\n".join(map(plain, value.text.expandtabs().splitlines()))
    note = (f"({value.note})" if value.note else "", "yellow" if value.unsettled else "dim italic")
    was = _value(value.was) + " → " if value.was else ""
    return Text.assemble(was, text, " " if text and value.note else "", note)
