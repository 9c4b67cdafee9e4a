from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from agent_platform.db.fields import JSONTextField
from agent_platform.tenancy.fields import ExactCharField
from agent_platform.tenancy.scoping import TenantOwned
from tools.bindings import Binding
from tools.http import bodies

CODE = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}\Z"


class DataInterface(TenantOwned):
    """An endpoint that workflows call by its code, without choosing where the request goes."""

    code = ExactCharField(
        _("code"),
        max_length=100,
        validators=[RegexValidator(CODE, _("Use letters, digits, dots, hyphens and underscores."))],
        help_text=_("Workflows name it by this, so it cannot change."),
    )
    name = models.CharField(_("name"), max_length=200, blank=True)
    description = models.TextField(_("description"), max_length=2000, blank=True)
    method = models.CharField(
        _("method"),
        max_length=10,
        choices=[(each, each) for each in ("GET", "POST", "PUT", "PATCH", "DELETE")],
        default="GET",
    )
    url = models.CharField(
        _("URL"),
        max_length=2000,
        help_text=_(
            "As in https://crm.example.com/leads/{{id}}. Parameters that no template uses go in the query "
            "of a GET, and else in a JSON body."
        ),
    )
    headers = JSONTextField(_("headers"), default=dict, blank=True)
    params_schema = JSONTextField(_("parameter schema"), default=dict, blank=True)
    read_only = models.BooleanField(
        _("read-only"), default=False, help_text=_("It changes nothing, so previews and agents may call it.")
    )
    idempotent = models.BooleanField(
        _("idempotent"),
        default=False,
        help_text=_("A repeat with the same Idempotency-Key is safe, so after a timeout nobody is asked."),
    )
    update_time = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        verbose_name = _("data interface")
        verbose_name_plural = _("data interfaces")
        constraints = [models.UniqueConstraint(fields=["tenant", "code"], name="interfaces_unique_code")]

    def __str__(self) -> str:
        return self.code

    @property
    def sends_form(self) -> bool:
        return self.method != "GET" and bodies.ContentType.of(self.headers).name == bodies.FORM

    @property
    def binding(self) -> Binding:
        facts = [self.method, self.url, self.headers, self.params_schema, self.read_only, self.idempotent]
        return Binding.of(f"interface:{self.code}", facts, repeatable=self.idempotent or self.read_only)
