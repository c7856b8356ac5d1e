"""The fields, bodies and queries that several modules of routes share."""

from typing import Annotated

from msgspec import Meta

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.operations.search import LARGEST_PAGE
from statedeck_web.api.routing import Shape

Count = Annotated[int, Meta(ge=0, le=limits.INTEGER)]
Number = Annotated[int, Meta(ge=1, le=limits.INTEGER)]
PageSize = Annotated[int, Meta(ge=1, le=LARGEST_PAGE)]
Reveal = Annotated[bool, Meta(description="Show masked values. Needs the role admin, and is audited.")]


class Revealing(Shape):
    reveal: Reveal = False


class SweepLimit(Shape):
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


class Why(Shape):
    reason: str | None = None


def fields_of(shape: type[Shape], source: object) -> JsonObject:
    """The attributes of `source` that the shape declares, under their names in JSON."""
    names = zip(shape.__struct_encode_fields__, shape.__struct_fields__, strict=True)
    return {key: getattr(source, field) for key, field in names}
