"""A database with some of everything, for the tests that walk every route."""

import json
from contextlib import suppress

from statedeck import CommandResult
from statedeck.operations import batches
from statedeck.operations.access.accounts import Accounts
from statedeck.operations.authoring import publishing, scenarios
from statedeck.operations.search import Filters
from tests.monitor.support import catch_up
from tests.support.principals import admin


def with_markup(word):
    """Would leave an attribute or any element, if it were not escaped. Graphviz reads <...> as HTML."""
    return f"<x-evil>{word}' x-evil='\" x-evil=\"></title></textarea></script>{{{{7*7}}}}&amp;\\N<x-evil>"


def workflow_of(text):
    data = {text("field"): text("value"), "link": "javascript:alert(1)"}
    about = {"description": text("description")}
    guard, commands = {"name": text("guard")}, [{"name": text("command"), "metadata": data}]
    quoted = json.dumps(text("quoted"))
    choice = about | {"title": text("title"), "enum": [text("choice")], "default": text("choice")}
    events = {
        text("event"): about
        | {"guard": guard, "commands": commands, "targetState": text("state"), "errorState": text("stuck")},
        text("timeout"): {"timeout": {"afterHours": 1}, "commands": commands, "targetState": text("end")},
        text("ask"): {
            "input": {
                "type": "object",
                "properties": {text("field"): choice, text("free"): {"type": "string"}},
            },
            "commands": [{"name": text("setter"), "set": {text("field"): quoted}}],
            "branches": [
                {"guard": {"name": text("test"), "when": f"{quoted} == ''"}, "targetState": text("end")}
            ],
            "targetState": text("stuck"),
        },
    }
    child = {"workflow": text("name"), "forEach": f"[{quoted}]", "context": {text("field"): "item"}}
    events[text("split")] = {
        "commands": [{"name": text("starter"), "start": child}],
        "targetState": text("parent"),
    }
    return about | {
        "name": text("name"),
        "initialState": text("state"),
        "schedule": {"cron": "0 9 * * *"},
        "events": {text("anywhere"): {"targetState": text("end"), "metadata": data}},
        "states": {
            text("state"): about | {"context": data, "metadata": data, "events": events},
            text("stuck"): {"events": {text("back"): {"targetState": text("state")}}},
            text("parent"): {"events": {text("join"): {"join": "all", "targetState": text("end")}}},
            text("end"): {},
        },
    }


def add_handlers(runtime, text):
    """An instance's `mood` says how they answer."""

    @runtime.command(text("command"))
    def command(subject, ctx):
        if ctx.context.get("mood") == "crash":
            raise RuntimeError(text("crash"))
        ctx.context[text("copy")] = subject
        ok = ctx.context.get("mood") != "fail"
        return CommandResult(ok=ok, code=text("code"), message=text("message"))

    runtime.guard(text("guard"))(lambda subject, ctx: ctx.context.get("mood") != "refuse")


def furnish(runtime, clock, text=str):
    """Every name and value is `text(word)`. Gives a real value for each parameter of a route, by its name."""
    name, data, document = text("name"), {text("field"): [text("value")]}, workflow_of(text)
    by = {"actor": text("actor"), "reason": text("reason")}
    add_handlers(runtime, text)
    runtime.publish(document | {"description": text("older")})

    def start(mood, key):
        return runtime.create_instance(name, data | {"mood": mood}, data, key=key, actor=by["actor"]).uuid

    for mood in ("crash", "refuse", "fail", "late"):
        with suppress(RuntimeError):
            runtime.trigger_event(start(mood, text(mood)), text("event"), data, data, **by)
    clock.advance(hours=2)
    runtime.process_expired_workflows()
    runtime.publish(document, actor=by["actor"], note=text("note"))
    uuid = start("calm", text("key"))
    runtime.trigger_event(uuid, text("event"), data, data, **by)

    everything = batches.matching(Filters(workflow=name))
    moving = batches.Migrate(name, 1, 2, {text("stuck"): text("state")})
    for plan in (moving, batches.Send(text("event"), data)):
        batch = batches.create_batch(
            runtime, plan, everything, principal=admin(by["actor"]), reason=by["reason"]
        )
        batches.take_turn(runtime, batch.id)
    batches.control_batch(
        runtime, batch.id, "try", batches.Order(3, reason=by["reason"]), principal=admin(by["actor"])
    )
    batches.take_turn(runtime, batch.id)
    runtime.trigger_event(start("calm", text("family")), text("split"), **by)
    execution = runtime.enqueue_event(
        start("crash", text("queued")), text("event"), data, data, text("once"), **by
    )
    runtime.process_pending_executions()
    catch_up(runtime)

    broken = json.dumps({"id": text("broken"), "initial": text("nowhere"), "states": {text("state"): data}})
    publishing.import_draft(runtime, broken.encode(), text("file"), admin(by["actor"]))
    document["states"][text("end")] = {"events": {text("more"): {"targetState": text("added")}}}
    document["states"][text("added")] = {}
    draft = publishing.import_draft(runtime, json.dumps(document).encode(), None, admin(by["actor"]))
    failing = {"steps": [{"send": text("event"), "subject": data}], "expect": {"state": text("end")}}
    scenarios.save_scenario(runtime, draft, name, failing, admin(by["actor"]))

    Accounts(runtime).add_user(name, text("password"), "author", principal=admin(by["actor"]))
    Accounts(runtime).create_token(name, "viewer", owner=name, principal=admin(by["actor"]))
    return {
        **dict.fromkeys(("name", "workflow", "workflowName", "user", "token_name"), name),
        **dict.fromkeys(("draft", "draft_id"), draft.id),
        **dict.fromkeys(("uuid", "instance"), uuid),
        **dict.fromkeys(("version", "from", "fromVersion"), 1),
        **{word: text(word) for word in ("key", "event", "state")},
        **dict.fromkeys(("execution", "execution_id"), execution.uuid),
        "batch_id": str(batch.id),
        "revision": draft.revision,
        "file_format": "svg",
        "toVersion": 2,
        "step": runtime.get_history(uuid)[0].uuid,
    }
