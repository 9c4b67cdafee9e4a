"""Mirror a folder in a knowledge base, by the hashes of its files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from stat import S_ISREG

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.tenancy.identity import Identity
from tools.knowledge import documents, ingestion, reading
from tools.knowledge.models import Document, KnowledgeBase, lock


class Action(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    RE_EMBED = "re-embed"
    REMOVED = "removed"


@dataclass(slots=True)
class Scan:
    folder: Path
    digests: dict[str, str] = field(default_factory=dict)
    """The hash of each file, by its path within the folder."""
    failures: dict[str, str] = field(default_factory=dict)
    """The files and folders that could not be read or synced, with the cause."""
    skipped: list[str] = field(default_factory=list)
    """The files of kinds that are not read."""

    def is_gone(self, source: str) -> bool:
        """Return whether a file is known to be gone. One under a folder that could not be read is not."""
        places = [source, *map(str, PurePosixPath(source).parents)]
        return source not in self.digests and not any(place in self.failures for place in places)


def scan(folder: Path, excluded: Sequence[str] = ()) -> Scan:
    if not os.path.isdir(folder):  # noqa: PTH112 (Path's own raises where it may not look.)
        raise PlatformError("KNOWLEDGE_FOLDER_INVALID", _("%(folder)s is not a folder.") % {"folder": folder})
    found = Scan(folder.resolve())
    _walk(found, found.folder, [pattern.strip().removeprefix("./").strip("/") for pattern in excluded])
    if not found.digests:
        message = _("%(folder)s has no readable file of these kinds, so nothing was changed: %(kinds)s.")
        causes = (f"{source}: {cause}" for source, cause in found.failures.items())
        raise PlatformError(
            "KNOWLEDGE_FOLDER_EMPTY",
            "\n".join([message % {"folder": folder, "kinds": listing(reading.READERS)}, *causes]),
        )
    return found


def _walk(found: Scan, path: Path, excluded: list[str]) -> None:
    source = path.relative_to(found.folder).as_posix()
    try:
        if not path.is_dir() and not (reading.reader_for(source) and S_ISREG(path.stat().st_mode)):
            found.skipped.append(source)
        elif path.is_symlink() and (path.is_dir() or not path.resolve().is_relative_to(found.folder)):
            found.failures[source] = _("This link is not followed. Exclude it, or copy what it leads to.")
        elif path.is_dir():
            for child in sorted(path.iterdir()):
                if not _is_left_out(child.relative_to(found.folder).as_posix(), excluded):
                    _walk(found, child, excluded)
        else:
            documents.check(source, path.stat().st_size)
            found.digests[source] = documents.digest_of(path.read_bytes())
    except (OSError, RuntimeError, PlatformError) as error:
        found.failures[source] = _cause(error)


def _is_left_out(source: str, excluded: list[str]) -> bool:
    """Return whether a file is excluded, is hidden, or is the lock file of an open Word document."""
    name = PurePosixPath(source).name
    spellings = (name, source, f"/{source}")
    return name.startswith((".", "~$")) or any(
        fnmatchcase(spelling, pattern) for pattern in excluded for spelling in spellings
    )


def _cause(error: Exception) -> str:
    return f"{error.strerror}." if isinstance(error, OSError) else str(error)


def plan(base: KnowledgeBase, found: Scan) -> dict[str, Action]:
    """Return the actions by source. A file that would replace an upload joins the scan's failures.

    The base may be unsaved, or have a model that isn't saved yet.
    """
    known = {document.source: document for document in base.documents.all()} if base.pk else {}
    unembedded = set()
    if known and base.space:
        unembedded = set(
            base.passages.exclude(space=base.space).values_list("document", flat=True).distinct()
        )

    def actions() -> Iterator[tuple[str, Action]]:
        for source, digest in found.digests.items():
            if (document := known.get(source)) is None:
                yield source, Action.ADDED
            elif document.digest != digest:
                try:
                    documents.check_syncable(document, digest)
                except PlatformError as error:
                    found.failures[source] = _cause(error)
                else:
                    yield source, Action.CHANGED
            elif document.pk in unembedded and document.status != Document.Status.UNREADABLE:
                yield source, Action.RE_EMBED
            else:
                yield source, Action.UNCHANGED
        for source, document in known.items():
            if document.synced and found.is_gone(source):
                yield source, Action.REMOVED

    return dict(actions())


def apply(identity: Identity, base: KnowledgeBase, found: Scan, actions: dict[str, Action]) -> None:
    """Carry out a plan, leaving ingestion to workers.

    A file that can no longer be read joins the failures.
    """
    for source, action in actions.items():
        rows = base.documents.filter(source=source)
        if action is Action.REMOVED:
            with transaction.atomic():
                lock(base)
                # Not one that has been uploaded since the plan was made.
                for document in rows.filter(synced=True):
                    documents.delete(document)
        elif action in (Action.ADDED, Action.CHANGED):
            try:
                documents.store(identity, base, source, (found.folder / source).read_bytes(), synced=True)
            except (OSError, PlatformError) as error:
                found.failures[source] = _cause(error)
        elif action is Action.RE_EMBED:
            with transaction.atomic():
                lock(base)
                ingestion.retry_embedding(identity, rows)
