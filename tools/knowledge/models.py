"""Knowledge bases, with their documents, passages and index. Take `lock` on a base to change any of these."""

from hashlib import sha256
from urllib.parse import quote

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform.db.fields import JSONTextField
from agent_platform.guards import jsontext
from agent_platform.llm.models import LanguageModel
from agent_platform.tenancy.fields import ExactCharField
from agent_platform.tenancy.scoping import Scoped, TenantOwned, find

NAME_CHARACTERS = 500


class _WebAddress(URLValidator):
    """Django's own refuses a host without a dot, as an intranet has them."""

    schemes = ["http", "https"]
    regex = r"^https?://[^\s/?#\\@]+(/[^\s?#\\]*)?\Z"


def validate_base_url(text: str) -> None:
    try:
        _WebAddress()(text)
    except ValidationError:
        raise ValidationError(
            gettext("Give an address such as https://example.com/docs/, with no login, query or fragment.")
        ) from None


class KnowledgeBase(TenantOwned):
    name = ExactCharField(_("name"), max_length=200, help_text=_("What workflows call it."))
    description = models.TextField(_("description"), max_length=2000, blank=True)
    embedding_model = models.ForeignKey(
        LanguageModel,
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="+",
        limit_choices_to={"kind": LanguageModel.Kind.EMBEDDING},
        verbose_name=_("embedding model"),
        help_text=_("Also finds passages by their meaning. Without one, they are found by keywords."),
    )
    base_url = models.CharField(
        _("base URL"),
        max_length=500,
        blank=True,
        validators=[validate_base_url],
        help_text=_("Where the documents are published. A result links to its source under this address."),
    )
    # It holds the product's own manual, which every member may search.
    built_in = models.BooleanField(_("built in"), default=False, editable=False)
    # The space for which its documents were last queued. The sweep queues them again when it differs.
    queued_space = models.CharField(max_length=32, blank=True, editable=False)
    create_time = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("knowledge base")
        verbose_name_plural = _("knowledge bases")
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="knowledge_base_unique_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def space(self) -> str:
        """Return a hash of the settings that decide its vectors, or "" if it has no model.

        Vectors of two spaces are never compared.
        """
        if (model := self.embedding_model) is None:
            return ""
        facts = [model.base_url.rstrip("/"), model.provider_model, model.extra_body or {}]
        return sha256(jsontext.dumps(facts).encode()).hexdigest()[:32]

    def url_of(self, source: str) -> str | None:
        return f"{self.base_url.rstrip('/')}/{quote(source)}" if self.base_url else None


def lock(base: KnowledgeBase) -> KnowledgeBase:
    """Lock the base until the transaction ends, and return it as it is now."""
    rows = KnowledgeBase.rows.of(base.tenant_id).select_for_update()
    return find(rows, "KNOWLEDGE_BASE_NOT_FOUND", id=base.pk)


class Document(TenantOwned):
    class Status(models.TextChoices):
        QUEUED = "QUEUED", _("Waiting to be read")
        READING = "READING", _("Being read")
        EMBEDDING = "EMBEDDING", _("Being embedded")
        READY = "READY", _("Ready")
        INCOMPLETE = "INCOMPLETE", _("Passages still to embed")
        UNREADABLE = "UNREADABLE", _("Unreadable")

    base = models.ForeignKey(
        KnowledgeBase, models.CASCADE, related_name="documents", verbose_name=_("knowledge base")
    )
    source = ExactCharField(_("source"), max_length=NAME_CHARACTERS)
    title = models.CharField(_("title"), max_length=NAME_CHARACTERS)
    size = models.PositiveBigIntegerField(_("size"))
    digest = models.CharField(max_length=64)
    # A sync removes only what a sync has brought.
    synced = models.BooleanField(_("from a folder"), default=False)
    # Embedding is metered as this member.
    user_id = models.BigIntegerField()
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.QUEUED)
    error = models.TextField(_("problem"), blank=True)
    warning = models.TextField(_("warning"), blank=True)
    update_time = models.DateTimeField(_("uploaded"))
    # When a worker may take it: at once, or when the lease runs out. Null when there is nothing to do.
    due_at = models.DateTimeField(null=True, db_index=True)
    lease = models.CharField(max_length=32, blank=True)
    # How often it was taken since a worker last got anywhere with it.
    attempts = models.PositiveSmallIntegerField(default=0)

    class Meta:
        verbose_name = _("document")
        verbose_name_plural = _("documents")
        constraints = [
            models.UniqueConstraint(fields=["base", "source"], name="knowledge_document_unique_source")
        ]

    def __str__(self) -> str:
        return self.source


class FilePart(models.Model):
    """A part of a stored file, small enough to fit one of MariaDB's packets."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="parts")
    position = models.PositiveIntegerField()
    content = models.BinaryField()

    rows = Scoped("document__tenant")
    _unscoped = models.Manager()

    def __str__(self) -> str:
        return f"{self.document_id}/{self.position}"


class Passage(models.Model):
    base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="passages", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="passages", db_index=False)
    # Its number in the base's index, which no other passage ever gets.
    slot = models.PositiveBigIntegerField()
    space = models.CharField(max_length=32, blank=True)
    headings = JSONTextField()
    text = models.TextField()
    vector = models.BinaryField(null=True)

    rows = Scoped("base__tenant")
    _unscoped = models.Manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["base", "slot"], name="knowledge_passage_unique_slot")]
        indexes = [models.Index(fields=["document", "space"], name="knowledge_passage_by_space")]

    def __str__(self) -> str:
        return f"{self.base_id}/{self.slot}"


class Block(models.Model):
    """A range of slots: the unit in which the index is rewritten and vectors are cached."""

    base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="blocks", db_index=False)
    number = models.PositiveIntegerField()
    slots_used = models.PositiveIntegerField(default=0)
    passage_count = models.PositiveIntegerField(default=0)
    term_count = models.PositiveIntegerField(default=0)
    # Changes whenever one of its vectors comes or goes.
    stamp = models.CharField(max_length=32, blank=True)

    rows = Scoped("base__tenant")
    _unscoped = models.Manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["base", "number"], name="knowledge_block_unique_number")
        ]

    def __str__(self) -> str:
        return f"{self.base_id}/{self.number}"


class Postings(models.Model):
    """The index entries of one bucket of terms within one block."""

    block = models.ForeignKey(Block, models.CASCADE, related_name="postings", db_index=False)
    bucket = models.PositiveSmallIntegerField()
    entries = models.BinaryField()

    rows = Scoped("block__base__tenant")
    _unscoped = models.Manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["block", "bucket"], name="knowledge_postings_unique_bucket")
        ]

    def __str__(self) -> str:
        return f"{self.block_id}/{self.bucket}"
