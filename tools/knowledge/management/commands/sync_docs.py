from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.errors import PlatformError, listing
from agent_platform.guards.invisible import reveal
from agent_platform.llm.calls import find_model
from agent_platform.llm.models import LanguageModel
from agent_platform.tenancy.commands import PlatformCommand, tenant_named
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from tools.knowledge import bases, ingestion, progress, sync
from tools.knowledge.models import KnowledgeBase
from tools.knowledge.sync import Action


class Command(PlatformCommand):
    help = _("Mirrors a folder of Markdown, text, PDF and Word files in a knowledge base.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", type=Path)
        parser.add_argument("--base", metavar="NAME", required=True, help=_("It is made if it is not there."))
        parser.add_argument(
            "--plan", action="store_true", help=_("Say what would change, and change nothing.")
        )
        parser.add_argument(
            "--exclude",
            metavar="GLOB",
            action="append",
            default=[],
            help=_("Leave out the files and folders whose name or path matches. May be repeated."),
        )
        parser.add_argument("--base-url", metavar="URL", help=_("Where the folder is published, for links."))
        parser.add_argument(
            "--model", metavar="NAME", help=_("The embedding model that the base is to have.")
        )
        parser.add_argument("--tenant", metavar="CODE", help=_("Optional where there is one tenant."))

    def handle(self, *args: Any, **options: Any) -> None:
        identity = _administrator(options["tenant"])
        base = _base(identity.tenant_id, options["base"], options["base_url"], options["model"])
        found = sync.scan(options["folder"], options["exclude"])
        actions = sync.plan(base, found)
        self._announce(found, actions)
        if options["plan"]:
            self._say(_("This is only the plan. Nothing was changed."))
        else:
            sync.apply(identity, bases.save(base), found, actions)
            self._ingest(base)
        problems = dict(found.failures)
        for document in base.documents.order_by("source") if base.pk and not options["plan"] else ():
            if document.source in found.digests and document.error:
                problems.setdefault(document.source, document.error)
            elif document.warning and actions.get(document.source) in (Action.ADDED, Action.CHANGED):
                self._say(f"{document.source}: {document.warning}")
        for source, problem in problems.items():
            self.stderr.write(_printable(f"{source}: {problem}"))
        if problems:
            raise CommandError(
                _("Not everything could be read. Problems: %(count)d.") % {"count": len(problems)}
            )

    def _announce(self, found: sync.Scan, actions: dict[str, Action]) -> None:
        for source, action in actions.items():
            if action is not Action.UNCHANGED:
                self._say(f"{action:<9} {source}")
        if found.skipped:
            self._say(_("Skipped, as other kinds of file: %(names)s") % {"names": listing(found.skipped)})
        counts = Counter(actions.values())
        self._say(", ".join(f"{counts[action]} {action}" for action in Action))

    def _ingest(self, base: KnowledgeBase) -> None:
        def report(left: int) -> None:
            if self.stdout.isatty():
                self.stdout.write(_("Documents to go: %(count)d") % {"count": left}, ending="\x1b[K\r")

        ingestion.finish(base.documents.all(), report)
        message = _(
            "%(base)s has %(documents)d documents and %(passages)d passages, %(embedded)d of them embedded."
        )
        self._say(message % {"base": base, **vars(progress.of_base(base))})

    def _say(self, line: str) -> None:
        self.stdout.write(_printable(line))


def _printable(line: str) -> str:
    """Make a line safe to print: a file's name may hold terminal escapes, or bytes that are no text."""
    return reveal(surrogates.escape(line), lambda character: ascii(character)[1:-1])


def _administrator(tenant_code: str | None) -> Identity:
    tenant = tenant_named(tenant_code)
    user = User.rows.of(tenant.pk).filter(is_active=True, is_tenant_admin=True).order_by("pk").first()
    if user is None:
        message = _("%(tenant)s has no active administrator to act as. Activate one in the admin.")
        raise PlatformError("USER_NOT_FOUND", message % {"tenant": tenant.code})
    return user.identity()


def _base(tenant_id: int, name: str, base_url: str | None, model: str | None) -> KnowledgeBase:
    """Return the base with these settings, existing or new, without saving it."""
    base = bases.named(tenant_id, name) or KnowledgeBase(tenant_id=tenant_id, name=name.strip())
    if base_url is not None:
        base.base_url = base_url.strip()
    if model is not None:
        base.embedding_model = find_model(tenant_id, model.strip(), LanguageModel.Kind.EMBEDDING)
    bases.check(base)
    return base
