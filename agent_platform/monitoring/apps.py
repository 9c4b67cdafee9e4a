from django.apps import AppConfig


class MonitoringConfig(AppConfig):
    name = "agent_platform.monitoring"
