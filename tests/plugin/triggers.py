from datetime import timedelta
from typing import Annotated, ClassVar

from agent_platform.hints import Hint
from workflows.triggers.base import Look, Trigger, trigger_type
from workflows.triggers.polling import PolledTrigger
from workflows.triggers.starting import fire

FEEDS = {}
"""The outside system of the feed trigger: by a feed's name, a function that returns its entries."""


@trigger_type("trigger.plugin.scan")
class ScanTrigger(Trigger):
    """Starts a run when a scanner reads a barcode."""

    look = Look("Barcode scan", starter={"scanner": "dock"})
    payload_source = "TRIGGER_SCAN"
    payload: ClassVar = {"properties": {"barcode": {"type": "string"}, "count": {"type": "integer"}}}

    scanner: Annotated[str, Hint("Scanner")]
    """The scanner's name."""
    prefix: Annotated[str, Hint("Barcodes beginning with")] = ""

    @property
    def key(self):
        return self.scanner

    def accepts(self, payload):
        return payload["barcode"].startswith(self.prefix)


def scanned(tenant_id, scanner, barcode, scan_id=None):
    return fire(ScanTrigger, tenant_id, scanner, {"barcode": barcode, "count": 1}, delivery_key=scan_id)


@trigger_type("trigger.plugin.feed")
class FeedTrigger(PolledTrigger):
    """Starts a run for each new entry of a feed."""

    payload_source = "TRIGGER_FEED"
    poll_interval = timedelta(minutes=5)
    exclusive = True

    feed: str

    @property
    def key(self):
        return self.feed

    def poll(self, definition, publisher):
        for entry in FEEDS[self.feed]():
            yield entry["id"], entry
