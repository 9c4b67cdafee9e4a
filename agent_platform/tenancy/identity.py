"""The acting member and their permissions: a value that is passed explicitly, not kept in a thread-local."""

from dataclasses import dataclass

from agent_platform.errors import PlatformError
from agent_platform.i18n import gettext as _


@dataclass(frozen=True, slots=True)
class Identity:
    tenant_id: int
    user_id: int
    username: str
    permissions: frozenset[str] = frozenset()
    is_admin: bool = False

    @classmethod
    def operator(cls, tenant_id: int) -> "Identity":
        """Return an identity that may see everything in a tenant. It is no member's, so no tool admits it."""
        return cls(tenant_id, user_id=0, username="", is_admin=True)

    def can(self, permission: str) -> bool:
        return self.is_admin or permission in self.permissions

    def require(self, *permissions: str) -> None:
        for permission in permissions:
            if not self.can(permission):
                raise PlatformError(
                    "AGENT_PERMISSION_DENIED",
                    _("%(user)s lacks the permission %(permission)s. An administrator can grant it.")
                    % {"user": self.username, "permission": permission},
                    status=403,
                    data={"permission": permission},
                )
