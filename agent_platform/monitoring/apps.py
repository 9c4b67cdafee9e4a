from django.apps import AppConfig
from django.core.checks import register

from agent_platform.monitoring.tracing import configuration


class MonitoringConfig(AppConfig):
    name = "agent_platform.monitoring"

    def ready(self) -> None:
        register(configuration.check)
