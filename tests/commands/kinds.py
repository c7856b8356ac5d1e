"""A type with the kinds of field that no other has, and a pure type."""

from dataclasses import dataclass
from typing import Annotated, Literal

from statedeck.commands import (
    About,
    CommandType,
    ContextKey,
    Expression,
    Field,
    JsonTemplate,
    PureCommandType,
    Template,
)


@dataclass(frozen=True, kw_only=True)
class Echo(CommandType):
    about = About("echo", "Echo", "Saves what it was given.", calls_out=False)

    from_: str
    copies: Annotated[int, Field(most=9)] = 1
    weight: float | None = None
    urgent: bool = False
    tone: Literal["calm", "loud"] | None = None
    to: tuple[Template, ...] = ()
    payload: JsonTemplate | None = None
    save_as: ContextKey | None = None

    def run(self, call):
        call.save(self.request(call)["body"])


@dataclass(frozen=True, kw_only=True)
class Reverse(PureCommandType):
    about = About("reverse", "Reverse a text", "Saves it backwards.")

    text: Expression
    save_as: ContextKey

    def changes(self, values):
        return {self.save_as: values.fill(self.text)[::-1]}
