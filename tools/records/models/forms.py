from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform.tenancy import names
from agent_platform.tenancy.fields import ExactCharField
from agent_platform.tenancy.scoping import TenantOwned


class Menu(TenantOwned):
    """A heading in the members' navigation."""

    name = ExactCharField(_("name"), max_length=100)
    position = models.IntegerField(_("position"), default=0, help_text=_("Lower numbers come first."))

    class Meta:
        verbose_name = _("menu")
        verbose_name_plural = _("menus")
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="records_menu_unique_name")]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        message = gettext("A menu named %(name)s already exists. Letter case and accents don't count.")
        names.check_free(self, Menu.rows.of(self.tenant_id), "name", message)


class Form(TenantOwned):
    """A draft that designers edit, and the copy of it, made by the last publish, that members use."""

    class Status(models.TextChoices):
        DRAFT = "DRAFT", _("Draft")
        PUBLISHED = "PUBLISHED", _("Published")

    code = models.CharField(_("code"), max_length=64)
    # The code in lower case, so that every database finds it in any letter case.
    key = models.CharField(max_length=64, editable=False)
    table = models.ForeignKey("records.Table", models.RESTRICT, related_name="forms", verbose_name=_("table"))
    menu = models.ForeignKey(
        Menu, models.SET_NULL, null=True, blank=True, related_name="forms", verbose_name=_("menu")
    )
    name = models.CharField(_("name"), max_length=200)
    draft = models.TextField(_("fields"))
    published_name = models.CharField(max_length=200, blank=True, editable=False)
    published = models.TextField(blank=True, editable=False)
    revision = models.PositiveIntegerField(_("revision"), default=1)
    create_time = models.DateTimeField(_("created"), auto_now_add=True)
    update_time = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        verbose_name = _("form")
        verbose_name_plural = _("forms")
        constraints = [models.UniqueConstraint(fields=["tenant", "key"], name="records_form_unique_code")]

    def __str__(self) -> str:
        return self.code

    @property
    def status(self) -> str:
        return (self.Status.PUBLISHED if self.published else self.Status.DRAFT).value

    @property
    def has_unpublished_changes(self) -> bool:
        return bool(self.published) and (self.name, self.draft) != (self.published_name, self.published)


class Submission(TenantOwned):
    """An entry page that has added a row. See `pages.submissions`."""

    digest = models.CharField(max_length=64, unique=True)
    row_id = models.BigIntegerField(null=True)
    time = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest
