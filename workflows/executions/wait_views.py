"""The serializer for waits, and a cache of its results."""

from datetime import datetime
from functools import cached_property
from threading import Lock
from typing import Annotated, Any, Self

from cachetools import LRUCache
from django.db.models import QuerySet
from django.utils.translation import get_language

from agent_platform.api.envelope import Encoded, encode
from agent_platform.api.schemas import DescribedAs, Reply
from agent_platform.guards.moderation import Moderated, moderate_json
from manifest.schemas import Manifest
from tools.stored_manifest import thawed
from workflows.interpreter.entries import WaitKind
from workflows.models import Execution, Wait

CACHED_BYTES = 8 * 1024 * 1024


class WaitView(Reply):
    id: int
    execution_id: int
    kind: WaitKind
    node_id: str
    node_name: Moderated
    path: str
    message: Moderated
    manifest: Annotated[dict[str, Any], DescribedAs(Manifest)] | None
    approve_var: str | None
    editable: dict[str, Any]
    """The paths that the answer may change, with their values now, exactly as the run holds them."""
    editable_shown: dict[str, Any]
    """A moderated copy of each of those values that has hidden characters or a flag, to show beside it."""
    instance_id: int | None
    """For an approval, its id at `/agent/approval/instance/get`."""
    due_at: datetime | None
    create_time: datetime

    @classmethod
    def of(cls, wait: Wait) -> Self:
        editable = wait.terms.get("editable", {})
        shown = {path: copy for path, value in editable.items() if (copy := moderate_json(value)) != value}
        return cls.model_validate(
            {
                **vars(wait),
                "message": wait.shown_message,
                "approve_var": wait.terms.get("approveVar"),
                "editable": editable,
                "editable_shown": shown,
                "instance_id": wait.terms.get("instanceId"),
                "manifest": thawed(wait.manifest),
            }
        )


class _SharedView(WaitView):
    """A view that many replies hold, and that is encoded once."""

    @cached_property
    def encoded(self) -> Encoded:
        return Encoded(encode(super().for_json()))

    def for_json(self) -> Encoded:
        return self.encoded


# Each answer's reply lists all of the run's open waits, and moderating a manifest is slow. What a view shows
# never changes once the wait has opened.
_views: LRUCache[tuple[int, int, str], _SharedView] = LRUCache(
    CACHED_BYTES, lambda view: len(view.encoded.json)
)
_lock = Lock()


def views_of(execution: Execution, waits: QuerySet[Wait]) -> list[WaitView]:
    """Return the views of these waits of one run, oldest first. They are shared, so don't change them."""
    run, language = execution.key.int, get_language()
    ids = list(waits.order_by("seq").values_list("pk", flat=True))
    with _lock:
        views = {pk: view for pk in ids if (view := _views.get((run, pk, language)))}
    for pk, wait in execution.waits.in_bulk([pk for pk in ids if pk not in views]).items():
        views[pk] = view = _SharedView.of(wait)
        if len(view.encoded.json) <= CACHED_BYTES:
            with _lock:
                _views[run, pk, language] = view
    return [views[pk] for pk in ids if pk in views]
