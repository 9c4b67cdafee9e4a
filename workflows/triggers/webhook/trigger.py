"""Starts a run for each authenticated request. `deliveries` takes the requests in."""

import re
from base64 import b64encode
from collections.abc import Iterator
from secrets import token_bytes
from typing import Annotated, Any, Self

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _
from pydantic import Field, field_validator, model_validator

from agent_platform.errors import PlatformError
from agent_platform.hints import Hint
from agent_platform.tenancy.secrets import find_secret
from workflows.dsl.conditions import Condition
from workflows.dsl.fields import Name, Variable, Writes
from workflows.dsl.findings import Finding
from workflows.dsl.triggers import AnyCase, Trimmed, literal_secret
from workflows.models import Definition
from workflows.triggers import secret_rotation
from workflows.triggers.base import Look, Trigger, trigger_type
from workflows.triggers.webhook import addresses, signatures

_AUTH_WORDS = {
    "hmac": "HMAC signature",
    "token": "Token",
    "github": "GitHub",
    "stripe": "Stripe",
    "standard": "Standard Webhooks",
}
AUTH_TYPES = tuple(_AUTH_WORDS)
# The start of a planned webhook's secret. With base64 after it, this suits every authType.
_UNSET = "whsec_unset000"


@trigger_type("trigger.webhook")
class WebhookTrigger(Trigger):
    """Starts a run for each authenticated POST to /agent/webhook/PATH."""

    look = Look("Webhook", "Starts a run when another system calls its address.")
    payload_source = "TRIGGER_WEBHOOK"
    mistaken_names = ("http", "https", "hook", "api", "request", "post", "url", "callback")
    renamed_in_copies = "path"
    planner_notes = (
        'the request\'s body. Make the path specific. Use authType "hmac" unless the request names another '
        "or a sender that has its own. Never write `secret`, even one that the request gives: the server "
        "makes a place for it, and tells the person. Write `secretName` only to use a stored secret that "
        "the request names."
    )

    path: Annotated[
        str,
        Field(pattern=f"^{addresses.PATH}$"),
        Trimmed,
        Hint(help="The end of its address, after /agent/webhook/. Unique on the server."),
    ]
    """Unique on the server. Letter case counts."""
    # Any text is read, so that one rule can report all that is wrong with its authentication.
    auth_type: Annotated[str | None, AnyCase, Hint("Authentication", labels=_AUTH_WORDS)] = Field(
        None, json_schema_extra={"enum": [*AUTH_TYPES]}
    )
    """How a delivery proves its sender. Required."""
    secret: Annotated[
        str | None, Hint(help="Saving moves it into the secret store, and keeps only its name here.")
    ] = Field(None, repr=False)
    """Saving moves it into the secret store, and leaves `secretName`."""
    secret_name: Annotated[
        Name | None, Hint("Stored secret", "In place of a new secret.", names="secrets", checked_by="V15")
    ] = None
    rate_limit: Annotated[int, Hint(advanced=True)] = Field(300, ge=1)
    """Verified deliveries a minute."""
    respond_var: Annotated[Variable | None, Hint("Reply with", advanced=True)] = None
    """The reply waits for the run, and has this variable as its body."""
    headers_var: Annotated[Variable | None, Writes(), Hint("Save the headers as", advanced=True)] = None
    """Receives the headers, with lower-case names and without credentials."""
    filter: Annotated[list[Condition], Hint("Only when", advanced=True)] = Field(default_factory=list)
    """A delivery that fails any of these starts nothing."""

    @field_validator("path", mode="before")
    @classmethod
    def _fits_an_address(cls, value: Any) -> Any:
        if isinstance(value, str) and not re.fullmatch(addresses.PATH, value.strip()):
            raise ValueError(_("Use 1 to 64 letters (a to z), digits, _ or -, without slashes or spaces."))
        return value

    @field_validator("secret", mode="before")
    @classmethod
    def _is_text(cls, value: Any) -> str | None:
        return literal_secret(value)

    @model_validator(mode="after")
    def _keeps_body_and_headers_apart(self) -> Self:
        if self.headers_var == self.input_var:
            raise ValueError(_("`headersVar` and `inputVar` must be two different variables."))
        return self

    @property
    def key(self) -> str:
        return self.path

    def replies(self) -> list[str]:
        return [self.respond_var] if self.respond_var else []

    def secret_in_force(self, tenant_id: int, code: str) -> str:
        """Return the value of its secret, or of the one that has replaced that."""
        if self.secret or not self.secret_name:
            return self.secret or ""
        return find_secret(tenant_id, secret_rotation.in_force(tenant_id, code, self.secret_name)).reveal()

    def verification_key(self, tenant_id: int, code: str) -> bytes:
        """Return the key that its deliveries are verified with."""
        secret = self.secret_in_force(tenant_id, code)
        if not secret:
            raise PlatformError("WEBHOOK_SECRET_INVALID", _("The webhook has no secret."))
        if not (key := signatures.key(self.auth_type, secret)):
            raise PlatformError(
                "WEBHOOK_SECRET_INVALID",
                _("With Standard Webhooks, the secret must be whsec_ and then base64."),
            )
        return key

    @classmethod
    def holder(cls, tenant_id: int, key: str) -> Definition | None:
        """Return the version that listens at a path, which may be another tenant's."""
        return addresses.at_path(key)

    def on_armed(self, definition: Definition) -> None:
        secret_rotation.note_listening(definition, self.secret_name)
        try:
            with transaction.atomic():
                Definition.rows.of(definition.tenant_id).filter(pk=definition.pk).update(
                    webhook_path=self.path
                )
        except IntegrityError:
            message = _(
                "This would make %(name)s effective, but another workflow has taken its webhook path "
                "%(path)s. Nothing was changed. Disable %(name)s first, or publish a version with "
                "another path."
            )
            message %= {"name": definition, "path": self.path}
            raise PlatformError("WORKFLOW_WEBHOOK_PATH_TAKEN", message, status=409) from None

    def on_disarmed(self, definition: Definition) -> None:
        # Someone may have entered its secret again since it was armed.
        secret_rotation.note_listening(definition, self.secret_name)

    def diagnose(self, definition: Definition) -> None:
        self.verification_key(definition.tenant_id, definition.code)

    def admin_details(self, definition: Definition) -> dict[str, str]:
        secret_name = secret_rotation.in_force(definition.tenant_id, definition.code, self.secret_name or "")
        return {
            _("webhook address"): f"POST {addresses.url_of(self.path)}",
            _("secret in force"): secret_name,
        }

    @classmethod
    def complete_planned(cls, config: dict[str, Any], before: Self | None, zone: str) -> dict[str, Any]:
        """Keep the secret that the draft had, or else give it a random one that nobody knows.

        The webhook then refuses every delivery until a person enters the sender's secret in its place.
        """
        if not config.get("secretName") and before:
            config = config | {"secretName": before.secret_name}
        if not config.get("secretName"):
            config = config | {"secret": _UNSET + b64encode(token_bytes(30)).decode()}
        return config

    def reminders(self, tenant_id: int) -> Iterator[Finding]:
        try:
            secret = find_secret(tenant_id, self.secret_name or "").reveal()
        except PlatformError:
            return  # The validator reports a secret that is missing or unreadable.
        if secret.startswith(_UNSET):
            message = _(
                "The webhook /agent/webhook/%(path)s refuses every delivery until its secret is entered."
            )
            fix = _("In the admin, under Secrets, give %(name)s the value that the sender uses.")
            names = {"path": self.path, "name": self.secret_name}
            yield Finding(
                "V15", ("trigger", "config", "secretName"), message % names, fix % names, None, "WARNING"
            )
