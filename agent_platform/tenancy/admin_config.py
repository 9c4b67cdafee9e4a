from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    """The app config that installs Django's admin with our `AdminSite`."""

    default_site = "agent_platform.tenancy.admin_site.AdminSite"
