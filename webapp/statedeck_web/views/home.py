"""The list of workflows."""

from flask import Blueprint, abort
from flask.typing import ResponseReturnValue

from statedeck import load_definition
from statedeck.examples import EXAMPLES
from statedeck.operations.drafts import Drafts
from statedeck_web.access import actor, requires
from statedeck_web.mount import current_mount, current_runtime, link
from statedeck_web.rendering import Notice, go_to, render_page

pages = Blueprint("home", __name__)


@pages.get("/")
@requires("viewer")
def overview() -> str:
    runtime = current_runtime()
    runtime.catalog.ensure_initialized()
    names = sorted(runtime.store.list_versions(), key=str.casefold)
    workflows = [(runtime.get_definition(name), current_mount().counts.of(name)) for name in names]
    # An application's own runtime lacks the examples' handlers, and could not run them.
    examples = [load_definition(path) for name, path in EXAMPLES.items() if name not in names]
    runnable = [example for example in examples if not runtime.handlers.missing_for(example)]
    return render_page(
        "home.html",
        drafts=Drafts(runtime).all(),
        workflows=workflows,
        examples=runnable,
        problems=runtime.catalog.problems(),
    )


@pages.post("/examples/<name>")
@requires("author")
def add_example(name: str) -> ResponseReturnValue:
    runtime = current_runtime()
    if name not in EXAMPLES:
        abort(404)
    page = link("workflow.detail", name=name)
    if name in runtime.store.list_versions():  # Perhaps someone's own, which the example must not replace.
        return go_to(page)
    runtime.publish(EXAMPLES[name], actor=actor(), note="Example")
    return go_to(page, Notice("success", "The example is published.", "Start an instance to try it."))
