"""The base of every admin page whose rows belong to a tenant."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, cast

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.utils import get_fields_from_path
from django.db import models
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, reverse
from django.utils.html import escape
from django.utils.translation import gettext as _

from agent_platform import navigation
from agent_platform.errors import PlatformError
from agent_platform.pages import identity_of as identity_of
from agent_platform.tenancy.admin_used_by import UsedByAdmin
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import Tenant
from agent_platform.tenancy.scoping import TenantOwned
from agent_platform.tenancy.write_only import KeepsWriteOnly


def tenant_id_of(request: HttpRequest) -> int | None:
    return getattr(request.user, "tenant_id", None)


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    """List the pages that the user may open: the members', then the admin's, `LEADING_APPS` first."""
    leading: list[str] = cast(Any, settings).UNFOLD["LEADING_APPS"]
    places = {label: place for place, label in enumerate(leading)}
    apps = sorted(admin.site.get_app_list(request), key=lambda app: places.get(app["app_label"], len(places)))
    groups = [
        {"title": app["name"], "separator": True, "items": links} for app in apps if (links := _links_of(app))
    ]
    first, *sections = map(_sidebar_group, navigation.sections(identity_of(request)))
    if identity_of(request):
        # unfold would take `/` to be open on every page, as each address contains it.
        first["items"].insert(
            0, {"title": _("Home"), "link": reverse("home"), "icon": "home", "active": False}
        )
    first["items"].append({"title": _("Dashboard"), "link": reverse("admin:index"), "icon": "monitoring"})
    return [first, *sections, *groups]


def _links_of(app: dict[str, Any]) -> list[dict[str, Any]]:
    """Return an app's links, without a model whose rows the user may only delete: that opens no list."""
    links = ((model["name"], model["admin_url"] or model["add_url"]) for model in app["models"])
    return [{"title": title, "link": link} for title, link in links if link]


def _sidebar_group(section: navigation.Section) -> dict[str, Any]:
    # unfold takes a link's title for HTML.
    items = [
        {"title": escape(link.title), "link": link.url, "icon": link.icon, "badge": link.badge}
        for link in section.links
    ]
    solid = {"badge_variant": "primary", "badge_style": "solid"}
    return {"title": section.title, "separator": bool(section.title), "items": [i | solid for i in items]}


class TenantAdmin(UsedByAdmin):
    """An admin that shows only the rows of the user's tenant, under the permissions of its `area`.

    An action finds its row with `get_object`, and may raise PlatformError. Give one that changes
    something a `dialog`, or list it in `actions`: unfold's other actions are plain links.
    """

    area: str
    # Holding one of these in the area lets a member into the admin.
    verbs_with_pages: tuple[str, ...] = ("query", "create", "update", "delete", "publish")
    read_only = False
    # What to do next, shown in place of an empty list.
    empty_hint: Any = ""

    # Permissions

    def can(self, request: HttpRequest, verb: str) -> bool:
        identity = identity_of(request)
        return identity is not None and identity.can(f"{self.area}:{verb}")

    def identity(self, request: HttpRequest) -> Identity:
        """Return the user's identity, or raise a 404 if they belong to no tenant."""
        identity = identity_of(request)
        if identity is None:
            raise Http404
        return identity

    def has_module_permission(self, request: HttpRequest) -> bool:
        return any(self.get_model_perms(request).values())

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can(request, "query")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return not self.read_only and self.can(request, "create")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not self.read_only and self.can(request, "update")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not self.read_only and self.can(request, "delete")

    def barred(self, request: HttpRequest, rows: Iterable[Any]) -> set[Any]:
        """Return, for `get_deleted_objects`, a set with this model's name if a row may not be deleted."""
        allowed = all(self.has_delete_permission(request, row) for row in rows)
        return set() if allowed else {self.opts.verbose_name}

    # Scope

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Any]:
        rows = self.model.rows.of(tenant_id_of(request))
        ordering = self.get_ordering(request)
        return rows.order_by(*ordering) if ordering else rows

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        row = super().get_object(request, object_id, from_field)
        if row is None:
            raise Http404(_("There is no such %(kind)s.") % {"kind": self.opts.verbose_name})
        return row

    def get_field_queryset(self, db: str | None, db_field: Any, request: HttpRequest) -> Any:
        related = db_field.related_model
        ordered = super().get_field_queryset(db, db_field, request)
        if related is Tenant and not request.user.is_superuser:
            return Tenant.objects.filter(pk=tenant_id_of(request) or 0)
        if not hasattr(related, "rows"):
            return ordered
        own = related.rows.of(tenant_id_of(request))
        return own if ordered is None else own.order_by(*ordered.query.order_by)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [self._scoped_filter(item) for item in super().get_list_filter(request)]

    def _scoped_filter(self, item: Any) -> Any:
        """Limit a list filter to the tenant's values. Django's own offer every row of a related table."""
        if not isinstance(item, str):
            return item
        *relations, field = get_fields_from_path(self.model, item)
        if field.is_relation:
            return (item, admin.RelatedOnlyFieldListFilter)
        fixed_choices = field.choices or isinstance(field, models.BooleanField | models.DateField)
        return (item, _OwnValuesFilter) if relations and not fixed_choices else item

    # Forms

    def get_exclude(self, request: HttpRequest, obj: Any = None) -> list[str]:
        form_options = getattr(self.form, "Meta", None)
        declared = super().get_exclude(request, obj) or getattr(form_options, "exclude", ())
        return [*declared, "tenant"] if issubclass(self.model, TenantOwned) else [*declared]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change=change, **kwargs)
        return type(form.__name__, (_InTenant, KeepsWriteOnly, form), {"request": request})

    # Refusals

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except PlatformError as error:
            if request.method != "POST":
                raise
            # The save was rolled back. The second pass fails validation, and so shows what was typed.
            vars(request)["refusal"] = error.message
            return super().changeform_view(request, *args, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        urls = super().get_urls()
        for url in urls:
            url.callback = self._reporting_refusals(url.callback)
        return urls

    def _reporting_refusals(self, view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def reporting(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            try:
                return view(request, *args, **kwargs)
            except PlatformError as error:
                messages.error(request, error.message)
                changelist = reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")
                if request.path != changelist:
                    return leave_for(request, self.response_post_save_change(request, None)["Location"])
                list_itself_failed = request.method == "GET"
                return leave_for(
                    request, reverse("admin:index") if list_itself_failed else request.get_full_path()
                )

        return reporting


def leave_for(request: HttpRequest, url: str) -> HttpResponse:
    """Return a redirect that also works from one of unfold's dialogs, which htmx submits."""
    if "HX-Request" in request.headers:
        return HttpResponse(headers={"HX-Redirect": url})
    return HttpResponseRedirect(url)


class _InTenant(forms.ModelForm):
    """A form that gives a new row its tenant before validation, so that uniqueness in a tenant is checked."""

    request: HttpRequest

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance._state.adding and self._hides_tenant():
            self.instance.tenant_id = tenant_id_of(self.request)

    def _hides_tenant(self) -> bool:
        return hasattr(self.instance, "tenant_id") and "tenant" not in self.fields

    def _get_validation_exclusions(self) -> set[str]:
        exclusions = super()._get_validation_exclusions()  # type: ignore[misc]
        return exclusions - {"tenant"} if self._hides_tenant() else exclusions

    def full_clean(self) -> None:
        super().full_clean()
        if refusal := vars(self.request).get("refusal"):
            self.add_error(None, refusal)


class _OwnValuesFilter(admin.AllValuesFieldListFilter):
    def __init__(
        self, field: Any, request: HttpRequest, params: Any, model: Any, model_admin: Any, field_path: str
    ) -> None:
        super().__init__(field, request, params, model, model_admin, field_path)
        own = model_admin.get_queryset(request)
        self.lookup_choices = own.order_by(field_path).values_list(field_path, flat=True).distinct()
