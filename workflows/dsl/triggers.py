"""How a workflow starts by itself."""

from typing import ClassVar

from workflows.dsl.fields import Model, Output, Writes


class Trigger(Model):
    """A trigger's `config`."""

    type_name: ClassVar[str]
    headless: ClassVar[bool] = True

    input_var: Output = "input"
    """Where the payload lands."""

    def supplies(self) -> list[str]:
        return [name for _key, name in self.marked(Writes)]


class TriggerSpec(Model):
    type: str
    config: dict[str, object] = {}


TRIGGERS: dict[str, type[Trigger]] = {}
