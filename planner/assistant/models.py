import re

from django.conf import settings
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform.db.fields import JSONTextField
from agent_platform.llm.models import LanguageModel
from agent_platform.tenancy.scoping import TenantOwned
from tools.knowledge.models import KnowledgeBase

BUILT_IN = "platform_assistant"
TITLE_CHARS = 200
TEXT_CHARS = 16_000


class Agent(TenantOwned):
    class Status(models.TextChoices):
        DRAFT = "DRAFT", _("Draft")
        PUBLISHED = "PUBLISHED", _("Published")
        DISABLED = "DISABLED", _("Disabled")

    code = models.CharField(_("code"), max_length=63, help_text=_("What chat workflows and quotas call it."))
    name = models.CharField(_("name"), max_length=TITLE_CHARS)
    description = models.TextField(_("description"), max_length=2000, blank=True)
    persona = models.TextField(
        _("persona"), max_length=TEXT_CHARS, blank=True, help_text=_("The model's standing instructions.")
    )
    # These two keep the id of a deleted row, so that a chat reports the loss and doesn't ignore it.
    model = models.ForeignKey(
        LanguageModel,
        models.DO_NOTHING,
        db_constraint=False,
        null=True,
        blank=True,
        related_name="+",
        limit_choices_to={"kind": LanguageModel.Kind.CHAT},
        verbose_name=_("model"),
        help_text=_("Without one, the default model answers, and the next takes over if it is down."),
    )
    knowledge_base = models.ForeignKey(
        KnowledgeBase,
        models.DO_NOTHING,
        db_constraint=False,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("knowledge base"),
        help_text=_("All who chat can read from it. Without one, the built-in agent has the manual."),
    )
    tools = JSONTextField(_("tools"), default=list, blank=True)
    hosts = JSONTextField(_("hosts"), default=list, blank=True)
    version = models.PositiveIntegerField(_("version"), default=1, editable=False)
    status = models.CharField(
        _("status"), max_length=16, choices=Status, default=Status.DRAFT, editable=False
    )
    create_time = models.DateTimeField(_("created"), auto_now_add=True)
    update_time = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        db_table = "agent_def"
        verbose_name = _("agent")
        verbose_name_plural = _("agents")
        constraints = [models.UniqueConstraint(fields=["tenant", "code"], name="agent_def_code")]

    def __str__(self) -> str:
        return self.name

    @property
    def built_in(self) -> bool:
        return self.code == BUILT_IN


class Conversation(TenantOwned):
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("member")
    )
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+", verbose_name=_("agent"))
    title = models.CharField(max_length=TITLE_CHARS, blank=True)
    pinned = models.BooleanField(default=False)
    create_time = models.DateTimeField(_("created"), auto_now_add=True)
    update_time = models.DateTimeField(_("last message"), auto_now_add=True)

    class Meta:
        db_table = "agent_conversation"
        verbose_name = _("conversation")
        verbose_name_plural = _("conversations")

    def __str__(self) -> str:
        # Never the title: the admin shows and logs this.
        return gettext("Conversation %(id)s") % {"id": self.pk}


class Message(TenantOwned):
    class Role(models.TextChoices):
        USER = "USER", _("Member")
        ASSISTANT = "ASSISTANT", _("Assistant")

    class Status(models.TextChoices):
        RUNNING = "RUNNING", _("Running")
        SUCCESS = "SUCCESS", _("Success")
        FAILURE = "FAILURE", _("Failure")
        CANCELLED = "CANCELLED", _("Stopped")

    class Route(models.TextChoices):
        WORKFLOW = "WORKFLOW", _("Workflow")
        PLANNER = "PLANNER", _("Planner")
        TOOLS = "TOOLS", _("Tools")
        CHAT = "CHAT", _("Chat")

    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="messages", verbose_name=_("conversation")
    )
    role = models.CharField(_("from"), max_length=16, choices=Role, default=Role.ASSISTANT)
    status = models.CharField(_("status"), max_length=16, choices=Status, default=Status.RUNNING)
    route = models.CharField(_("route"), max_length=16, choices=Route, blank=True)
    content = models.TextField(blank=True)
    reasoning = models.TextField(blank=True)
    references = JSONTextField(default=list)
    suggestions = JSONTextField(default=list)
    warnings = JSONTextField(default=list)
    error_code = models.CharField(_("error"), max_length=100, blank=True)
    error_msg = models.TextField(blank=True)
    # The draft, run and waits on its cards. They are not foreign keys, as a conversation outlives them.
    definition_id = models.BigIntegerField(_("draft"), null=True)
    execution_id = models.BigIntegerField(_("execution"), null=True, db_index=True)
    wait_ids = JSONTextField(default=list)
    # A hash of the key that a member's message was sent with, so that sending it again stores nothing.
    request_key = models.CharField(max_length=64, null=True, unique=True, blank=True)
    # Renewed by the server that is writing the reply or its suggestions. A run's message has none.
    lease_until = models.DateTimeField(null=True)
    create_time = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        db_table = "agent_message"
        verbose_name = _("message")
        verbose_name_plural = _("messages")

    def __str__(self) -> str:
        return gettext("Message %(id)s") % {"id": self.pk}


class PromptTemplate(TenantOwned):
    name = models.CharField(_("name"), max_length=TITLE_CHARS)
    category = models.CharField(_("category"), max_length=100, blank=True)
    content = models.TextField(
        _("content"), max_length=TEXT_CHARS, help_text=_("Write what is to be filled in as {{a blank}}.")
    )
    sort_order = models.IntegerField(_("sort order"), default=0)

    class Meta:
        db_table = "agent_prompt_template"
        verbose_name = _("prompt template")
        verbose_name_plural = _("prompt templates")
        ordering = ["sort_order", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def blanks(self) -> list[str]:
        names = (name.strip() for name in re.findall(r"\{\{([^{}]+)\}\}", self.content))
        return list(dict.fromkeys(filter(None, names)))


class PromptCase(TenantOwned):
    """A template with its blanks filled in."""

    class Intent(models.TextChoices):
        CHAT = "CHAT", _("An answer")
        BUILD = "BUILD", _("A workflow")

    template = models.ForeignKey(
        PromptTemplate, models.CASCADE, related_name="cases", verbose_name=_("prompt template")
    )
    title = models.CharField(_("title"), max_length=TITLE_CHARS)
    content = models.TextField(_("content"), max_length=TEXT_CHARS)
    expected_intent = models.CharField(
        _("expected intent"), max_length=16, choices=Intent, default=Intent.CHAT
    )
    sort_order = models.IntegerField(_("sort order"), default=0)

    class Meta:
        db_table = "agent_prompt_template_case"
        verbose_name = _("prompt case")
        verbose_name_plural = _("prompt cases")
        ordering = ["sort_order", "id"]

    def __str__(self) -> str:
        return self.title
