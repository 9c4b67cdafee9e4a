from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class TenancyConfig(AppConfig):
    name = "agent_platform.tenancy"
    verbose_name = _("Organisation")
