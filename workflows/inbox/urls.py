from django.urls import include, path

from workflows.inbox import api, views

_pages = [
    path("", views.waiting, name="waiting"),
    path("decided/", views.decided, name="decided"),
    path("wait/<int:wait_id>/", views.wait, name="wait"),
    path("task/<int:task_id>/", views.task, name="task"),
    path("notice/<int:notice_id>/dismiss/", views.dismiss, name="dismiss"),
]

urlpatterns = [path("inbox/", include((_pages, "inbox"))), *api.router.urls]
