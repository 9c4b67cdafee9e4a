from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    """Django's admin, with our site."""

    default_site = "agent_platform.tenancy.admin_site.AdminSite"
