from urllib.request import ProxyHandler, build_opener

from django.dispatch import receiver

from tools.records.signals import FormEvent, row_changed


@receiver(row_changed)
def call_in_the_middle_of_a_write(event: FormEvent, **_signal):
    """A row whose item is a test's own server lets that test hold a real worker before the commit."""
    if str(item := event.data.get("item")).startswith("http://127.0.0.1:"):
        build_opener(ProxyHandler({})).open(f"{item}/{event.event_type}").close()
