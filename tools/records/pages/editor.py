"""The Django form for one row. It works out what the person changed, and leaves the judging to `rows`."""

from collections.abc import Iterator
from typing import Any, cast
from zoneinfo import ZoneInfo

from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext as _

from agent_platform import times
from agent_platform.errors import PlatformError
from agent_platform.text import shorten
from tools.records.forms.published import PublishedForm
from tools.records.pages.controls import Control, controls_of


class RowEditor(forms.Form):
    def __init__(self, form: PublishedForm, posted: QueryDict | None, row: dict[str, Any] | None) -> None:
        super().__init__(None if posted is None else posted.copy())
        # The page's times are in the zone that it was opened in, even if the member has chosen another since.
        opened_in = times.find_zone(posted.get("time-zone", "")) if posted else None
        self.zone = ZoneInfo(opened_in) if opened_in else timezone.get_current_timezone()
        self._controls, self._row = controls_of(form, self.zone), row
        self.changes: dict[str, Any] = {}
        # True even if the row holds the new values already, as it does at the second click on Save.
        self.is_edited = False
        # Fingerprints of the values that the page was opened with. They go there and back.
        self._seen: dict[str, str] = {}
        for control in self._controls:
            content = control.input_value(row[control.name] if row else control.column.default_value)
            self.fields[control.name] = forms.Field(
                label=control.title, initial=content, required=False, widget=control.widget(content)
            )
            self.fields[control.name].help_text = control.hint
            if control.required and control.kind not in ("radio", "checkbox", "switch"):
                self.fields[control.name].widget.attrs["aria-required"] = "true"
            if row:
                if posted is not None and not {control.name, f"seen-{control.name}"} & posted.keys():
                    # It was published after the page was opened, so its absence isn't a cleared box.
                    cast(QueryDict, self.data).setlist(
                        control.name, content if isinstance(content, list) else [content]
                    )
                self._seen[control.name] = self.data.get(f"seen-{control.name}") or control.fingerprint(
                    content
                )

    def lines(self) -> Iterator[tuple[Control, forms.BoundField]]:
        return ((control, self[control.name]) for control in self._controls)

    def fingerprints(self) -> list[tuple[str, str]]:
        return list(self._seen.items())

    def clean(self) -> None:
        for control, field in self.lines():
            if field.field.widget.value_omitted_from_data(self.data, {}, control.name):
                continue
            try:
                if self._row is None or self._is_changed(control, field, self._row[control.name]):
                    self.changes[control.name] = control.read(field.data)
            except PlatformError as error:
                self.add_error(control.name, error.message)

    def _is_changed(self, control: Control, field: forms.BoundField, stored: Any) -> bool:
        seen = self._seen[control.name]
        typed, current = control.fingerprint(field.data), control.fingerprint(field.initial)
        self.is_edited |= typed != seen
        if typed in (seen, current):
            return False
        if current != seen:
            self._seen[control.name] = current
            message = _(
                "Someone changed this to “%(value)s” meanwhile. Save again to replace that with yours."
            )
            self.add_error(control.name, message % {"value": shorten(control.text(stored), 200)})
        return True

    def show_refusal(self, error: PlatformError) -> None:
        """Add each of an error's problems to its field or, if the page has none, to the form."""
        for problem in (error.data or {}).get("problems") or [{"path": "", "message": error.message}]:
            if problem["path"] in self.fields:
                self.add_error(problem["path"], problem["message"])
            else:
                self.add_error(None, ": ".join(filter(None, [problem["path"], problem["message"]])))
