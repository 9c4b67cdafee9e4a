from typing import Any

from django.db.models.signals import post_delete
from django.dispatch import receiver

from agent_platform.llm.models import Dimension, Quota
from agent_platform.tenancy.models import User


@receiver(post_delete, sender=User)
def delete_quotas(instance: User, **_signal: Any) -> None:
    """Delete a deleted member's quotas, which name them in a text and so have no foreign key to cascade."""
    Quota.rows.of(instance.tenant_id).filter(dimension=Dimension.USER, target=str(instance.pk)).delete()
