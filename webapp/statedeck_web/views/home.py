"""The overview of all workflows."""

from flask import Blueprint, abort
from flask.typing import ResponseReturnValue

from statedeck import load_definition
from statedeck.examples import EXAMPLES
from statedeck.operations.authoring.drafts import Drafts
from statedeck.operations.authoring.publishing import publish
from statedeck.operations.authoring.versions import version_numbers
from statedeck.operations.monitor.activity import added_up, last_hour
from statedeck.operations.monitor.backlog import find_backlog
from statedeck.operations.monitor.problems import find_problems
from statedeck.operations.monitor.running import running_long_by_workflow
from statedeck.operations.schedules import list_schedules, troubled_schedules
from statedeck_web.access import caller, requires
from statedeck_web.figures import summary
from statedeck_web.mount import current_mount, current_runtime, link
from statedeck_web.rendering import Notice, go_to, render_page

pages = Blueprint("home", __name__)


@pages.get("/")
@requires("viewer")
def overview() -> str:
    runtime = current_runtime()
    runtime.catalog.ensure_initialized()
    names = sorted(version_numbers(runtime), key=str.casefold)
    counts, minutes = current_mount().counts.all(), last_hour(runtime, names)
    workflows = [(runtime.get_definition(name), counts.of(name), minutes[name]) for name in names]
    # An application's own runtime lacks the examples' handlers, and could not run them.
    examples = [load_definition(path) for name, path in EXAMPLES.items() if name not in names]
    runnable = [example for example in examples if not runtime.handlers.missing_for(example)]
    return render_page(
        "home.html",
        drafts=Drafts(runtime).listed_for(caller().name),
        workflows=workflows,
        examples=runnable,
        schedules=troubled_schedules(runtime),
        paused={each.workflow_name: each.pause for each in list_schedules(runtime) if each.pause},
        backlog=find_backlog(runtime),
        running=running_long_by_workflow(runtime, None),
        problems=find_problems(runtime, counts),
        **summary(counts.of(None), added_up(list(minutes.values()))) if names else {},
    )


@pages.post("/examples/<name>")
@requires("author")
def add_example(name: str) -> ResponseReturnValue:
    runtime = current_runtime()
    if name not in EXAMPLES:
        abort(404)
    page = link("workflow.detail", name=name)
    if name in version_numbers(runtime):  # Perhaps someone's own, which the example must not replace.
        return go_to(page)
    publish(runtime, EXAMPLES[name], "Example", caller())
    return go_to(page, Notice("success", "The example is published.", "Start an instance to try it."))
