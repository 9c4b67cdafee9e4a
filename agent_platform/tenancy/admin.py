from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.db.models import CASCADE, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from agent_platform.i18n import joined
from agent_platform.resources.used_by import running_unattended
from agent_platform.tenancy import accounts, forms
from agent_platform.tenancy.admin_base import TenantAdmin, identity_of, tenant_id_of
from agent_platform.tenancy.admin_lists import ListAdmin
from agent_platform.tenancy.admin_used_by import warn_of
from agent_platform.tenancy.escalation import holds_all, may_manage
from agent_platform.tenancy.models import AgentConfig, Role, Secret, Tenant, Token, User
from agent_platform.tenancy.stale_pages import FreshPageAdmin
from agent_platform.tenancy.submissions import shown_once
from agent_platform.tenancy.tokens import mint

admin.site.unregister(Group)
admin.site.index_title = _("Home")


def _may_manage(request: Any, member: User) -> bool:
    return may_manage(request.user, identity_of(request), member)


def _unticked(form: Any, *fields: str) -> bool:
    """Return whether the edit removes a choice from one of these multiple-choice fields."""
    return any(
        set(form.initial.get(name, ())) - set(form.cleaned_data[name])
        for name in fields
        if name in form.fields
    )


@admin.register(Tenant)
class TenantListAdmin(ListAdmin):
    form = forms.TenantForm
    list_display = ["code", "name", "create_time"]
    search_fields = ["code", "name"]
    ordering = ["code"]

    def has_module_permission(self, request: HttpRequest, obj: Tenant | None = None) -> bool:
        return request.user.is_superuser

    has_view_permission = has_add_permission = has_change_permission = has_module_permission

    def has_delete_permission(self, request: HttpRequest, obj: Tenant | None = None) -> bool:
        # The confirmation page would list the tenant's rows, which a superuser may not see.
        return False

    def get_fields(self, request: HttpRequest, obj: Tenant | None = None) -> list[str]:
        return ["code", "name"] if obj is None else ["code", "name", "retire"]

    def save_model(self, request: HttpRequest, obj: Tenant, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        AgentConfig.rows.of(obj.pk).get_or_create(tenant=obj)
        if form.cleaned_data["retire"]:
            accounts.retire_tenant(obj)
            self.message_user(request, _("%(name)s is retired.") % {"name": obj})


@admin.register(User)
class MemberAdmin(FreshPageAdmin, UserAdmin):
    area = "agent:member"
    form = forms.MemberChangeForm
    add_form = forms.MemberAddForm
    add_form_template = None
    change_password_form = forms.MemberPasswordForm
    filter_horizontal = ()
    delete_confirmation_template = "admin/tenancy/user/delete.html"
    delete_selected_confirmation_template = "admin/tenancy/user/delete_selected.html"

    def can(self, request: HttpRequest, verb: str) -> bool:
        return request.user.is_superuser or super().can(request, verb)

    def has_change_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return super().has_change_permission(request) and (obj is None or _may_manage(request, obj))

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        # The confirmation page lists the member's rows, so in other tenants a superuser only deactivates.
        if obj is not None and (obj == request.user or obj.tenant_id not in (None, tenant_id_of(request))):
            return False
        return super().has_delete_permission(request) and (obj is None or _may_manage(request, obj))

    @method_decorator(sensitive_post_parameters())
    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """Skip Django's demand for the right to change members.

        It guards superusers, whom our form cannot add.
        """
        return FreshPageAdmin.add_view(self, request, *args, **kwargs)

    def response_add(self, request: HttpRequest, obj: User, post_url_continue: Any = None) -> HttpResponse:
        """Go back to the list. Django goes on to the new member's page, which not everyone may open."""
        return FreshPageAdmin.response_add(self, request, obj, post_url_continue)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Count, without naming them, the rows that go with these members, whoever may delete them singly."""
        members = list(objs)
        counts = {self.opts.verbose_name_plural: len(members)}
        relations: Any = self.opts.get_fields(include_hidden=True)
        for relation in relations:
            model = relation.related_model
            if getattr(relation, "on_delete", None) is CASCADE and self.admin_site.is_registered(model):
                theirs = {f"{relation.remote_field.name}__in": members}
                if count := model.rows.of(tenant_id_of(request)).filter(**theirs).count():
                    counts[model._meta.verbose_name_plural] = count
        return [str(member) for member in members], counts, self.barred(request, members), []

    def takes_away(self, form: Any) -> bool:
        demoted = form.initial.get("is_tenant_admin") and not form.instance.is_tenant_admin
        return super().takes_away(form) or demoted or _unticked(form, "permissions", "roles")

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        # Deleting in bulk shows that page before it looks at each row's permission.
        return {} if request.user.is_superuser else super().get_actions(request)

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        if request.user.is_superuser:
            return User.rows.across_tenants().select_related("tenant").order_by("username")
        return super().get_queryset(request)

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        tenant = ["tenant"] if request.user.is_superuser else []
        return ["username", *tenant, "email", "is_tenant_admin", "is_active", "last_login"]

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        related = "tenant" if request.user.is_superuser else "roles"
        return [(related, admin.RelatedOnlyFieldListFilter), "is_tenant_admin", "is_active"]

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> list[Any]:
        superuser, identity = request.user.is_superuser, identity_of(request)
        account = ["username", "password1", "password2"] if obj is None else ["username", "password"]
        if obj is not None and not self.has_change_permission(request, obj):
            account.remove("password")
        # Permissions open the admin, so this tick is shown only where it can be taken away.
        is_staff = obj is not None and obj.is_staff and not (obj.is_tenant_admin or obj.is_superuser)
        rights = ["is_active", *(["is_staff"] if is_staff else [])]
        if superuser or (identity is not None and identity.is_admin):
            rights.append("is_tenant_admin")
        if superuser:
            account.append("tenant")
            rights.append("is_superuser")
        # Roles and permissions are a tenant's own business, and a superuser may be adding to any tenant.
        if not superuser or (obj is not None and obj.tenant_id == tenant_id_of(request)):
            rights += ["roles", "permissions"]
        return [
            (None, {"fields": [*account, "first_name", "last_name", "email", "time_zone"]}),
            (_("Rights"), {"fields": rights}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        # A member's roles, tokens and runs would not follow them to another tenant.
        settled = ["tenant"] if obj is not None and obj.tenant_id else []
        against_lockout = ["is_active", "is_staff", "is_tenant_admin", "is_superuser"]
        return settled + against_lockout if obj == request.user else settled


@admin.register(Role)
class RoleAdmin(FreshPageAdmin):
    area = "agent:role"
    form = forms.PermissionsForm
    fields = ["name", "permissions"]
    list_display = ["name", "permission_count"]
    search_fields = ["name"]
    ordering = ["name"]

    @admin.display(description=_("permissions"))
    def permission_count(self, role: Role) -> int:
        return len(role.permissions)

    def has_change_permission(self, request: HttpRequest, obj: Role | None = None) -> bool:
        return super().has_change_permission(request) and self._within_reach(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Role | None = None) -> bool:
        return super().has_delete_permission(request) and self._within_reach(request, obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List each role with the number of members who lose it, in place of the linking table's rows."""
        held = gettext("%(role)s (members who lose it: %(count)d)")
        names = [held % {"role": role, "count": role.members.count()} for role in objs]
        return names, {self.opts.verbose_name_plural: len(names)}, self.barred(request, objs), []

    def takes_away(self, form: Any) -> bool:
        return _unticked(form, "permissions")

    def _within_reach(self, request: HttpRequest, role: Role | None) -> bool:
        return role is None or holds_all(identity_of(request), role.permissions)


@admin.register(Token)
class TokenAdmin(TenantAdmin):
    area = "agent:token"
    list_display = ["prefix", "name", "user", "create_time"]
    list_select_related = ["user"]
    search_fields = ["name", "prefix", "user__username"]

    def has_change_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return super().has_delete_permission(request) and (obj is None or _may_manage(request, obj.user))

    def get_fields(self, request: HttpRequest, obj: Token | None = None) -> list[str]:
        return ["user", "name"] if obj is None else self.list_display

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"user": request.user.pk}

    def get_field_queryset(self, db: str | None, db_field: Any, request: HttpRequest) -> QuerySet[User]:
        members = super().get_field_queryset(db, db_field, request).filter(is_active=True)
        identity = self.identity(request)
        if not identity.is_admin:
            # A token follows its member's rights, so one for a peer might outgrow whoever issued it.
            return members.filter(pk=identity.user_id)
        return members if request.user.is_superuser else members.filter(is_superuser=False)

    def save_model(self, request: HttpRequest, obj: Token, form: Any, change: bool) -> None:
        vars(request)["token_text"] = mint(obj)
        super().save_model(request, obj, form, change)

    def response_add(self, request: HttpRequest, obj: Token, post_url_continue: Any = None) -> HttpResponse:
        back = self.response_post_save_add(request, obj)["Location"]
        # A page of its own, because a message would carry the text through a cookie or the session.
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": _("New API token"),
            "token": obj,
            "text": vars(request)["token_text"],
            "back": back,
        }
        page = TemplateResponse(request, "admin/tenancy/token/issued.html", context)
        gone = gettext(
            "The token %(name)s was made already, and cannot be shown again. "
            "If you did not copy it, delete it and add another."
        )
        return shown_once(page, back, gone % {"name": obj})


@admin.register(Secret)
class SecretAdmin(TenantAdmin):
    area = "agent:secret"
    form = forms.SecretForm
    list_display = ["name", "host_list", "update_time"]
    search_fields = ["name"]
    ordering = ["name"]

    @admin.display(description=_("hosts"))
    def host_list(self, secret: Secret) -> str | None:
        return joined(secret.hosts) or None

    def get_fields(self, request: HttpRequest, obj: Secret | None = None) -> list[str]:
        editing = obj is None or self.has_change_permission(request, obj)
        return ["name", "value", "hosts"] if editing else self.list_display

    @method_decorator(sensitive_post_parameters("value"))
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().changeform_view(request, *args, **kwargs)


@admin.register(AgentConfig)
class SwitchAdmin(TenantAdmin):
    area = "agent:config"
    fieldsets = [
        (
            None,
            {
                "fields": ["enabled"],
                "description": _("While the switch is off, no tool runs and no model is called."),
            },
        )
    ]
    list_display = ["tenant", "enabled", "update_time"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.can(request, "update") and not self.get_queryset(request).exists()

    def save_model(self, request: HttpRequest, obj: AgentConfig, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not obj.enabled:
            warn_of(request, running_unattended(self.identity(request)))

    def has_delete_permission(self, request: HttpRequest, obj: AgentConfig | None = None) -> bool:
        return False
