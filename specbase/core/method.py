"""What the four kinds of method share."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict

Kind = Literal["reader", "pretreatment", "regression", "strategy"]
KINDS: tuple[Kind, ...] = ("reader", "pretreatment", "regression", "strategy")


class Method(BaseModel):
    """A named method. Its fields are its parameters, and give parsing, help, JSON Schema and grids."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    kind: ClassVar[Kind]
    name: ClassVar[str]
    citation: ClassVar[str] = ""
    positional: ClassVar[bool] = False
    """Whether the method is spelt without keys, as in `gap:1,5,5,1`."""

    def __str__(self) -> str:
        """The method as it is written on the command line."""
        fields = type(self).model_fields
        if self.positional:
            arguments = [_spell(getattr(self, key)) for key in fields]
        else:
            given = [key for key in fields if key in self.model_fields_set and getattr(self, key) is not None]
            arguments = [f"{key}={_spell(getattr(self, key))}" for key in given]
        return f"{self.name}:{','.join(arguments)}" if arguments else self.name


def _spell(value: object) -> str:
    if isinstance(value, tuple | list):
        return "/".join(_spell(item) for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value)
