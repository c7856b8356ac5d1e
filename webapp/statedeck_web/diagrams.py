"""The diagram pane that several pages share. How it is drawn is kept in the page's URL."""

from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

from flask import Response, abort, make_response, request
from markupsafe import Markup
from msgspec import Meta, Struct

from statedeck import Definition, limits
from statedeck.design import Comparison
from statedeck.diagram import Badge, Drawing, Marks, View, draw
from statedeck.operations.authoring.exports import FORMATS, NOTATIONS, export, losses
from statedeck_web.parsing import read_query
from statedeck_web.rendering import download, render_page


class Choices(Struct):
    version: Annotated[int, Meta(ge=1, le=limits.INTEGER)] | None = None
    direction: Literal["TB", "LR"] = "TB"
    commands: bool = False
    unfold: bool = False
    focus: str | None = None
    # One name a line.
    collapsed: str = ""

    @property
    def view(self) -> View:
        return View(
            self.direction, self.commands, self.unfold, collapsed=frozenset(self.collapsed.split("\n"))
        )


class Pane(NamedTuple):
    drawing: Drawing
    view: View
    states: list[str]
    collapsed: list[str]
    # The parents that leave an outline of the workflow when they are collapsed.
    outermost: list[str]

    @property
    def svg(self) -> Markup:
        return Markup(self.drawing.svg)  # Serialized from a tree, so every name in it is escaped.


def read_choices() -> Choices:
    return read_query(Choices, known_only=True)


def pane_of(
    definition: Definition,
    marks: Marks,
    focus: str | None = None,
    before: Definition | None = None,
    *,
    is_roomy: bool = False,
) -> Pane:
    choices = read_choices()
    drawing = draw(
        definition, replace(choices.view, is_roomy=is_roomy), choices.focus or focus, marks, before
    )
    parents = (name for name, state in definition.states.items() if state.children)
    collapsed = [name for name in parents if name in choices.view.collapsed]
    return Pane(drawing, choices.view, list(definition.states), collapsed, _outermost_parents(definition))


def _outermost_parents(definition: Definition) -> list[str]:
    """Not one that holds all else, since a picture of one box says nothing."""
    level = [state for state in definition.states.values() if state.parent is None]
    while len(level) == 1 and level[0].children:
        level = [definition.states[name] for name in level[0].children]
    return [state.name for state in level if state.children]


def pane_of_changes(definition: Definition, comparison: Comparison) -> Pane:
    """What changed has a colour and a word. Too large a diagram opens on the first change."""
    badges = {state: Badge(kind, tone=kind) for state, kind in comparison.states.items()}
    marks = Marks(comparison.states, comparison.arrows, badges=badges)
    # On a narrow state, the word would cover the arrow that enters it.
    return pane_of(definition, marks, next(iter(comparison.states), None), comparison.before, is_roomy=True)


def download_export(definition: Definition, file_format: str, stem: str) -> Response:
    """In place of a format, "losses" gives the page that says what each leaves out."""
    if file_format == "losses":
        return make_response(_losses_page(definition))
    if file_format not in FORMATS:
        abort(404)
    _, suffix, media_type = FORMATS[file_format]
    return download(export(definition, file_format, read_choices().view), stem, suffix, media_type)


def _losses_page(definition: Definition) -> str:
    show_commands = read_choices().commands
    notations = [
        (
            each.label,
            f"{name}?{request.query_string.decode('latin-1')}",
            losses(definition, name, show_commands),
        )
        for name, each in NOTATIONS.items()
    ]
    return render_page("export_losses.html", definition=definition, notations=notations)
