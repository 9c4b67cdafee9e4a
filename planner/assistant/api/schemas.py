from typing import Annotated

from pydantic import BeforeValidator, Field

from planner.assistant.models import TEXT_CHARS, TITLE_CHARS

Title = Annotated[str, Field(min_length=1, max_length=TITLE_CHARS)]
Text = Annotated[str, Field(min_length=1, max_length=TEXT_CHARS)]
InCapitals = BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value)
