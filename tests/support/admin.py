"""Uses a row's admin pages as a browser would."""

from bs4 import BeautifulSoup
from django.urls import reverse


def page_of(row, view="change"):
    prefix = f"admin:{row._meta.app_label}_{row._meta.model_name}_"
    return reverse(prefix + view, args=[] if view == "changelist" else [row.pk])


def edit(client, row, **changes):
    """Open the row's page, change these fields, and save. None unticks a box."""
    form = BeautifulSoup(client.get(page_of(row)).text, "html.parser").select_one("form[id$=_form]")
    values = {}
    for field in form.select("input[name], textarea[name], select[name]"):
        if field.name == "select":
            typed = [each["value"] for each in field.select("option[selected]")]
        elif field.name == "textarea":
            typed = [field.text.removeprefix("\n")]
        elif field.get("type") == "checkbox":
            typed = [field.get("value", "on")] if field.has_attr("checked") else []
        else:
            typed = [field.get("value", "")]
        values.setdefault(field["name"], []).extend(typed)
    sent = {name: value for name, value in (values | changes).items() if value is not None}
    return client.post(page_of(row), sent, follow=True)


def refusal_of(reply):
    """Return the errors of the form that was sent back, or "" if it was saved."""
    return "" if reply.redirect_chain else " ".join(map(str, reply.context["errors"]))


def notices_of(reply):
    return " ".join(map(str, reply.context["messages"]))


def delete(client, row):
    return client.post(page_of(row, "delete"), {"post": "yes"})


def delete_in_bulk(client, *rows):
    chosen = {"action": "delete_selected", "_selected_action": [row.pk for row in rows], "post": "yes"}
    return client.post(page_of(rows[0], "changelist"), chosen)


def used_by(reply):
    """Return the lines of the page's "Used by" list."""
    section = BeautifulSoup(reply.text, "html.parser").select_one("#used-by")
    return [" ".join(line.text.split()) for line in section.select("li")]


def exists(row):
    return type(row).rows.of(row.tenant_id).filter(pk=row.pk).exists()
