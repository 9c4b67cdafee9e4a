from django.db import models

from agent_platform.tenancy.scoping import TenantOwned


class Note(TenantOwned):
    text = models.TextField()

    def __str__(self):
        return self.text
