import pkgutil
from importlib import import_module

from django.apps import apps
from django.utils.module_loading import module_has_submodule


def discover(name: str) -> None:
    """Import each installed app's module of this name, and every module in it if it is a package."""
    for app in apps.get_app_configs():
        if module_has_submodule(app.module, name):
            found = import_module(f"{app.name}.{name}")
            for module in pkgutil.walk_packages(getattr(found, "__path__", []), f"{found.__name__}."):
                import_module(module.name)
