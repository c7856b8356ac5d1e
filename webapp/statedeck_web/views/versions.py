"""A workflow's versions: who published each and why, what differs between two, and going back to one."""

from typing import Annotated

from flask import Blueprint
from flask.typing import ResponseReturnValue
from msgspec import Meta, Struct

from statedeck import limits
from statedeck.design import compare
from statedeck.diagram import Marks
from statedeck.operations.authoring.publishing import restore_version
from statedeck.operations.authoring.versions import stored_version, version_numbers
from statedeck_web.access import caller, requires
from statedeck_web.diagrams import pane_of, pane_of_changes
from statedeck_web.mount import current_mount, current_runtime, link
from statedeck_web.parsing import read_query
from statedeck_web.rendering import Notice, go_to, render_page

pages = Blueprint("versions", __name__, url_prefix="/workflows/<statedeck_name:name>/versions")

Number = Annotated[int, Meta(ge=1, le=limits.INTEGER)]


class _Pair(Struct, rename={"older": "from", "newer": "to"}):
    older: Number | None = None
    newer: Number | None = None


@pages.get("")
@requires("viewer")
def history(name: str) -> str:
    runtime, pair = current_runtime(), read_query(_Pair, known_only=True)
    new = runtime.get_definition(name, pair.newer)
    numbers = version_numbers(runtime)[name][::-1]
    older = pair.older or next((number for number in numbers if number < new.version), None)
    comparison = None if older is None else compare(runtime.get_definition(name, older), new)
    return render_page(
        "versions.html",
        definition=new,
        older=older,
        comparison=comparison,
        pane=pane_of_changes(new, comparison) if comparison else pane_of(new, Marks()),
        versions=[stored_version(runtime, name, number) for number in numbers],
        counts=current_mount().counts.of(name),
        follows_latest=runtime.get_definition(name).version_policy == "latest",
    )


@pages.post("/<int:version>/restore")
@requires("author")
def restore(name: str, version: int) -> ResponseReturnValue:
    definition, created = restore_version(current_runtime(), name, version, None, caller())
    done = f"v{version}'s rules are published as v{definition.version}."
    title = done if created else f"The current version already has v{version}'s rules."
    return go_to(link("versions.history", name=name), Notice("success", title))
