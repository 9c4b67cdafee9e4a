from django.urls import include, path
from django.views.generic import RedirectView

from tools.records.api import router
from tools.records.pages import views

_pages = [
    path("", views.index, name="index"),
    path("<str:code>", views.row_list, name="rows"),
    path("<slug:code>/", RedirectView.as_view(pattern_name="records:rows", query_string=True)),
    path("<str:code>/add", views.add, name="add"),
    path("<str:code>/export", views.export, name="export"),
    path("<str:code>/<int:pk>", views.row, name="row"),
    path("<str:code>/<int:pk>/edit", views.edit, name="edit"),
    path("<str:code>/<int:pk>/delete", views.delete, name="delete"),
]

urlpatterns = [*router.urls, path("forms/", include((_pages, "records")))]
