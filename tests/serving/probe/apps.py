from django.apps import AppConfig

from agent_platform.signals import demo_requested


def greet(stdout, **_kwargs):
    stdout.write("probe: demo")


class ProbeConfig(AppConfig):
    name = "tests.serving.probe"

    def ready(self):
        demo_requested.connect(greet)
