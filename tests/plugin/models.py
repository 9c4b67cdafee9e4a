from django.db import models

from agent_platform.tenancy.scoping import TenantOwned


class Note(TenantOwned):
    text = models.TextField()

    def __str__(self):
        return self.text


class Rack(TenantOwned):
    """No resource itself, but its shelves are edited on its page and deleted with it."""

    def __str__(self):
        return f"Rack {self.pk}"


class Shelf(TenantOwned):
    """The plug-in's kind of resource. Its `aisle` decides where a write goes."""

    rack = models.ForeignKey(Rack, models.CASCADE, null=True, blank=True, related_name="shelves")
    code = models.CharField(max_length=63)
    description = models.TextField(blank=True)
    aisle = models.CharField(max_length=20, default="A")
    is_open = models.BooleanField(default=True)
    stock = models.IntegerField(default=0)
    secret_name = models.CharField(max_length=200, blank=True)

    class Meta:
        verbose_name_plural = "shelves"

    def __str__(self):
        return self.code
