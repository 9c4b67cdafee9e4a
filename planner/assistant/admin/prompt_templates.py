from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from agent_platform.i18n import joined
from agent_platform.tenancy.stale_pages import FreshPageAdmin
from planner.assistant.api.prompt_templates import AREA
from planner.assistant.models import PromptCase, PromptTemplate


@admin.register(PromptTemplate)
class PromptTemplateAdmin(FreshPageAdmin):
    area = AREA
    list_display = ["name", "category", "blank_names", "sort_order"]
    list_filter = ["category"]
    search_fields = ["name", "content"]
    empty_hint = _("Add a message with blanks, and the chat box offers it to members.")

    @admin.display(description=_("blanks"))
    def blank_names(self, template: PromptTemplate) -> str:
        return joined(template.blanks)


@admin.register(PromptCase)
class PromptCaseAdmin(FreshPageAdmin):
    area = AREA
    list_display = ["title", "template", "expected_intent", "sort_order"]
    list_filter = ["template", "expected_intent"]
    search_fields = ["title", "content"]
    empty_hint = _("Fill in the blanks of a prompt template, as an example that members can send as it is.")
