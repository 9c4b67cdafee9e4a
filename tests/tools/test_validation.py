from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from agent_platform.validation import StrictModel, format_path, problems


class Email(StrictModel):
    kind: Literal["email"]
    to: str = Field(min_length=1)


class Sms(StrictModel):
    kind: Literal["sms"]


class Notice(StrictModel):
    channel: Annotated[Email | Sms, Field(discriminator="kind")] | None = None
    copies: int | list[Email] = 1
    max_tries: int = Field(1, ge=1)
    title: str = ""

    @field_validator("title")
    @classmethod
    def _plain(cls, title):
        if "{" in title:
            raise ValueError("Write {name} without braces")
        return title


def found(model, value):
    with pytest.raises(ValidationError) as caught:
        model.model_validate(value)
    return [str(problem) for problem in problems(caught.value)]


@pytest.mark.parametrize(
    ("value", "wording"),
    [
        ([], "Must be an object, not a list."),
        ({"maxTrys": 2}, "maxTrys: This key is unknown. Did you mean maxTries?"),
        ({"maxTries": 0}, "maxTries: Must be at least 1."),
        ({"title": "{"}, "title: Write {name} without braces."),
        ({"copies": "2"}, 'copies: Must be a whole number or a list, not "2".'),
        ({"copies": [{"kind": "email"}]}, "copies[0].to: This is required. Add it."),
        ({"channel": {"kind": "email", "to": ""}}, "channel.to: Must not be empty."),
        ({"channel": {"kind": "emial"}}, 'channel: "emial" is not a valid choice. Did you mean email?'),
    ],
)
def test_a_problem_has_its_place_its_cause_and_its_fix(value, wording):
    assert found(Notice, value) == [wording]


def test_other_pydantic_models_are_worded_too():
    class Plain(BaseModel):
        model_config = ConfigDict(extra="forbid")

    assert found(Plain, {"x": 1}) == ["x: This key is unknown. Remove it."]


def test_a_path_is_spelt_as_in_a_template():
    assert format_path(("nodes", 2, "config", "odd key", "名")) == 'nodes[2].config["odd key"].名'
