"""What validation reports."""

from msgspec import Struct

from statedeck.text import Location, format_path


class Finding(Struct, frozen=True):
    """One problem. `line` and `column` count from 1, and are known when the definition came from text.

    `code` names the kinds of problem that an editor can act on, and `suggestion` is the name probably meant.
    """

    location: Location
    message: str
    line: int | None = None
    column: int | None = None
    code: str = ""
    suggestion: str | None = None

    @property
    def path(self) -> str:
        return format_path(self.location)

    def __str__(self) -> str:
        position = f"line {self.line}, column {self.column}" if self.line else ""
        place = f"{self.path} ({position})" if self.path and position else self.path or position
        return f"{place}: {self.message}" if place else self.message


class ValidationResult(Struct, frozen=True):
    errors: list[Finding]
    warnings: list[Finding]

    @property
    def valid(self) -> bool:
        return not self.errors
