"""The routes under `/agent/notice/`."""

from datetime import datetime

from pydantic import Field

from agent_platform.api.router import Router
from agent_platform.api.schemas import ById, Page, PageQuery, Reply
from agent_platform.tenancy.identity import Identity
from workflows.inbox import notices
from workflows.inbox.models import Notice

router = Router("notice")


class NoticeView(Reply):
    id: int
    kind: Notice.Kind
    workflow_code: str
    """Empty for a quota. For APPROVAL_FAILED, the key of the process."""
    title: str
    """The name of the workflow, or of whatever else it is about."""
    count: int
    """The number of occurrences. The other fields describe the latest."""
    execution_id: int | None
    message: str = Field(validation_alias="shown_message")
    comment: str
    """The reason that someone gave for a rejection or a cancel."""
    update_time: datetime


@router.get("page", None)
def page(identity: Identity, query: PageQuery) -> Page[NoticeView]:
    """Lists my notices of refusals and of trouble with runs, approvals, triggers or quotas, latest first."""
    return Page[NoticeView].of(notices.with_runs(notices.unread(identity)), query)


@router.post("dismiss", None)
def dismiss(identity: Identity, query: ById) -> bool:
    """Takes a notice out of my inbox, until it happens again."""
    notices.dismiss(identity, query.id)
    return True
