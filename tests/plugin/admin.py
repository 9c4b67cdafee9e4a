from django.contrib import admin
from unfold.admin import TabularInline

from agent_platform.tenancy.admin_base import TenantAdmin
from tests.plugin.models import Rack, Shelf


@admin.register(Shelf)
class ShelfAdmin(TenantAdmin):
    area = "plugin:shelf"


class Shelves(TabularInline):
    model = Shelf
    fields = ["code"]
    extra = 0

    def has_view_permission(self, request, obj=None):
        return True  # To whoever may open the rack.

    has_change_permission = has_delete_permission = has_view_permission


@admin.register(Rack)
class RackAdmin(TenantAdmin):
    area = "plugin:shelf"
    inlines = [Shelves]
