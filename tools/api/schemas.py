from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from agent_platform.api.schemas import Body


def _in_capitals(value: Any) -> Any:
    return value.strip().upper() if isinstance(value, str) else value


RiskLevel = Annotated[
    Literal["READ_ONLY", "LOW", "MEDIUM", "HIGH", "IRREVERSIBLE"], BeforeValidator(_in_capitals)
]
Permissions = Annotated[list[str], Field(max_length=100)]


class TrimmedBody(Body):
    model_config = ConfigDict(str_strip_whitespace=True)


class PermissionChangeBody(TrimmedBody):
    confirm_loosening: bool = False
    """Without it, a change that drops one of the tool's permissions is refused with 428."""
