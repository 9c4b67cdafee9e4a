import pytest
from django import forms

from agent_platform.db.fields import JSONTextField
from agent_platform.form_fields import JSONFormField, JSONObjectFormField


def shown_in(field, *, typed=None, initial=None):
    form = forms.Form(None if typed is None else {"data": typed}, initial={"data": initial})
    form.fields["data"] = field
    return form["data"]


@pytest.mark.parametrize("value", ["text", "[1]", "", 0, False, [], {}, {"名": "\ud800"}, 10**30])
def test_a_models_value_comes_back_from_its_box_unchanged(value):
    field = JSONTextField().formfield()
    box = shown_in(field, typed=shown_in(field, initial=value).value(), initial=value)
    assert box.form.is_valid() and not box.form.has_changed()
    assert repr(box.form.cleaned_data["data"]) == repr(value)


def test_true_in_the_place_of_one_is_a_change():
    assert shown_in(JSONFormField(), typed="[true]", initial=[1]).form.has_changed()


@pytest.mark.parametrize("typed", ["\n\n[1,", "\n\nNaN", "\n\n1e999"])
def test_a_mistake_is_shown_as_it_was_typed_with_its_line(typed):
    box = shown_in(JSONFormField(label="Rates"), typed=typed)
    assert box.value() == typed and "Rates is not valid JSON at line 3" in box.errors[0]


def test_an_object_field_takes_nothing_else_and_an_empty_box_only_if_it_is_optional():
    assert JSONObjectFormField(required=False).clean(" ") == JSONObjectFormField().clean("{}") == {}
    assert shown_in(JSONObjectFormField(), typed=" ").errors == ["This field is required."]
    assert shown_in(JSONObjectFormField(), typed="null").errors == ["Must be a JSON object, in braces."]


def test_a_disabled_field_keeps_its_value():
    form = shown_in(JSONFormField(disabled=True), typed="2", initial="one").form
    assert form.is_valid() and form.cleaned_data == {"data": "one"}
