from typing import Any

from django.db.models.signals import post_delete
from django.dispatch import receiver

from agent_platform.llm.models import Dimension, Quota
from agent_platform.tenancy.models import User


@receiver(post_delete, sender=User)
def delete_quotas(instance: User, **_signal: Any) -> None:
    """A quota names its member in a text, so no foreign key takes it along."""
    Quota.rows.of(instance.tenant_id).filter(dimension=Dimension.USER, target=str(instance.pk)).delete()
