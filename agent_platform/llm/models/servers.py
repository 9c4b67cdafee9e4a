from secrets import token_hex
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform.db.fields import JSONTextField
from agent_platform.errors import PlatformError, listing
from agent_platform.guards import jsontext, outbound
from agent_platform.llm import headers
from agent_platform.resources import protection
from agent_platform.tenancy.fields import ExactCharField
from agent_platform.tenancy.models import Secret
from agent_platform.tenancy.scoping import TenantOwned
from agent_platform.tenancy.secrets import store_secret


def validate_base_url(text: str) -> None:
    try:
        url = outbound.parse_url(text)
    except PlatformError as error:
        raise ValidationError(error.message) from None
    if url.query or url.fragment or url.path.rstrip("/").endswith(("/chat/completions", "/embeddings")):
        raise ValidationError(
            gettext("Give only the part that comes before /chat/completions. It usually ends in /v1.")
        )


def validate_extra_body(value: Any) -> None:
    if not isinstance(value, dict):
        raise ValidationError(gettext('Give a JSON object, such as {"top_p": 0.9}.'))
    if reserved := value.keys() & {"model", "messages", "stream"}:
        raise ValidationError(gettext("The platform sets %(keys)s itself.") % {"keys": listing(reserved)})
    try:
        jsontext.checked_dumps(
            value,
            gettext("This"),
            max_bytes=settings.AGENT_MAX_VALUE_BYTES,
            max_depth=settings.AGENT_MAX_JSON_DEPTH,
        )
    except PlatformError as error:
        raise ValidationError(error.message) from None


class LanguageModel(TenantOwned):
    """A model on an OpenAI-compatible server, and the ways in which that server differs from others."""

    class Kind(models.TextChoices):
        CHAT = "chat", _("Chat")
        EMBEDDING = "embedding", _("Embedding")

    class TokenLimit(models.TextChoices):
        MAX_TOKENS = "max_tokens", "max_tokens"
        MAX_COMPLETION_TOKENS = "max_completion_tokens", "max_completion_tokens"

    class JsonMode(models.TextChoices):
        SCHEMA = "json_schema", _("It follows a JSON Schema")
        OBJECT = "json_object", _("It has a JSON mode")
        PROMPT = "prompt", _("Ask in the prompt alone")

    name = ExactCharField(_("name"), max_length=200, help_text=_("What workflows call it."))
    kind = models.CharField(_("kind"), max_length=20, choices=Kind, default=Kind.CHAT)
    base_url = models.CharField(_("base URL"), max_length=500, validators=[validate_base_url])
    # What the operator gave on the command line. Trust belongs to that URL, so an edit cannot inherit it.
    trusted_url = models.CharField(max_length=500, blank=True, editable=False)
    secret = models.ForeignKey(Secret, models.RESTRICT, null=True, editable=False, related_name="+")
    headers_secret = models.ForeignKey(Secret, models.RESTRICT, null=True, editable=False, related_name="+")
    provider_model = models.CharField(_("provider's model name"), max_length=200)
    sort_order = models.IntegerField(
        _("sort order"), default=0, help_text=_("The first enabled model is the default.")
    )
    enabled = models.BooleanField(_("enabled"), default=True)
    token_limit_parameter = models.CharField(
        _("token limit parameter"),
        max_length=30,
        choices=TokenLimit,
        default=TokenLimit.MAX_TOKENS,
        help_text=_("OpenAI's reasoning models need max_completion_tokens, which Ollama ignores."),
    )
    accepts_temperature = models.BooleanField(
        _("accepts a temperature"), default=True, help_text=_("Turn this off for a model that refuses one.")
    )
    json_mode = models.CharField(_("JSON replies"), max_length=20, choices=JsonMode, default=JsonMode.PROMPT)
    embedding_batch_size = models.PositiveIntegerField(
        _("embedding batch size"), default=10, validators=[MinValueValidator(1)]
    )
    extra_body = JSONTextField(
        _("extra parameters"),
        null=True,
        blank=True,
        validators=[validate_extra_body],
        help_text=_("A JSON object that is added to each request."),
    )

    class Meta:
        verbose_name = _("model")
        verbose_name_plural = _("models")
        ordering = ["sort_order", "id"]
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="llm_model_unique_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def trusted(self) -> bool:
        return self.base_url == self.trusted_url

    def set_api_key(self, key: str) -> None:
        """Store the key in a secret that lists no hosts, so no tool can send it. Save the model next."""
        key = outbound.header_value("Authorization", key)
        name = self.secret.name if self.secret else f"model-key-{token_hex(6)}"
        self.secret = store_secret(self.tenant_id, name, key)

    def extra_headers(self) -> dict[str, str]:
        return headers.parse(self.headers_secret.reveal()) if self.headers_secret else {}

    def set_extra_headers(self, given: dict[str, str]) -> None:
        """Replace all the extra headers, in a secret like the key's. Save the model next."""
        text = jsontext.dumps({name: outbound.header_value(name, value) for name, value in given.items()})
        name = self.headers_secret.name if self.headers_secret else f"model-headers-{token_hex(6)}"
        self.headers_secret = store_secret(self.tenant_id, name, text)

    def remove_api_key(self) -> None:
        self._remove("secret")

    def remove_extra_headers(self) -> None:
        self._remove("headers_secret")

    def _remove(self, field: str) -> None:
        if secret := getattr(self, field):
            setattr(self, field, None)
            self.save(update_fields=[field])
            protection.check_deletable(None, [secret])
            secret.delete()
