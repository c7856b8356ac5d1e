"""What is done with instances. Each function sets up one run, and gives each interface's call."""

import functools
import json

from benchmarks import workload
from benchmarks.measuring import expect
from statedeck.operations import batches
from statedeck.operations.authoring.drafts import Drafts
from statedeck.operations.instances import migrating
from statedeck.operations.search import Search, find_instances
from statedeck.operations.search.downloads import download_instances
from statedeck.principal import Principal
from statedeck.testing import export_record, replay, simulate

_COUNT = {"commands": [{"name": "count", "set": {"steps": "context.steps + 1"}}]}


def _counter(name):
    states = {"open": {"events": {"Count": _COUNT, "Close": {"targetState": "closed"}}}, "closed": {}}
    return {"name": name, "initialState": "open", "states": states}


def _published(bench):
    return bench.runtime.publish(_counter(bench.new_name())).definition


def _context(kilobytes):
    """Many small values, which cost far more than one long text."""
    lines = [{"sku": f"SKU-{n:06}", "quantity": n % 9, "price": 12.5} for n in range(kilobytes * 1024 // 47)]
    return {"steps": 0, "lines": lines}


def _instance(bench, kilobytes):
    return bench.runtime.create_instance(_published(bench).name, _context(kilobytes))


def _population(bench, size):
    name = _published(bench).name
    with bench.runtime.transaction():
        for number in range(size):
            bench.runtime.create_instance(name, workload.CONTEXT, {"customer": f"C-{number % 20}"})
    return name


# For what only reads.
_shared_population = functools.cache(_population)


def starting_up(bench, _size):
    return {"CLI": lambda: bench.cli("--help")}


def starting(bench, kilobytes):
    name, context = _published(bench).name, _context(kilobytes)
    text, path = json.dumps(context), bench.file(context)
    return {
        "Python": lambda: bench.runtime.create_instance(name, context),
        "API": lambda: bench.post("/api/workflows", f'{{"workflowName": "{name}", "context": {text}}}'),
        "Page": lambda: bench.submit(f"/workflows/{name}/start", context=text, form_key=name),
        "CLI": lambda: bench.cli("start", name, "--context", f"@{path}"),
    }


def sending(bench, kilobytes):
    instance = _instance(bench, kilobytes)
    uuid, form = instance.uuid, {"event": "Count", "version": instance.version, "form_key": "once"}
    return {
        "Python": lambda: bench.runtime.trigger_event(uuid, "Count"),
        "API": lambda: bench.post(f"/api/workflows/{uuid}/events/Count"),
        "Page": lambda: bench.submit(f"/instances/{uuid}", **form),
        "CLI": lambda: bench.cli("send", uuid, "Count"),
    }


def showing(bench, kilobytes):
    uuid = _instance(bench, kilobytes).uuid
    bench.runtime.trigger_event(uuid, "Count")
    return {
        "Python": lambda: bench.runtime.get_instance(uuid),
        "API": lambda: bench.get(f"/api/workflows/{uuid}"),
        "Page": lambda: bench.get(f"/instances/{uuid}"),
        "CLI": lambda: bench.cli("show", uuid),
    }


def searching(bench, size):
    """By metadata that no worker has indexed yet, which is the slow way."""
    name, term = _shared_population(bench, size), "customer:C-7"
    return {
        "Python": lambda: find_instances(bench.runtime, Search(workflow=name, q=term)),
        "API": lambda: bench.get("/api/instances", workflow=name, q=term),
        "Page": lambda: bench.get("/instances", workflow=name, q=term),
        "CLI": lambda: bench.cli("list", name, "-q", term),
    }


def downloading(bench, size):
    name = _shared_population(bench, size)

    def expect_all(pieces):
        expect("The number of lines", sum(piece.count(b"\n") for piece in pieces), size + 1)

    return {
        "Python": lambda: expect_all(download_instances(bench.runtime, Search(workflow=name), "csv")),
        "API": lambda: expect_all([bench.get("/api/instances/download", workflow=name).data]),
        "CLI": lambda: expect_all([bench.cli("list", name, "--csv")]),
    }


def batching(bench, size):
    """Freezes, previews and runs. `take_turn` is what a worker would do."""
    runtime, name = bench.runtime, _population(bench, size)

    def carry_out(number, run):
        batches.take_turn(runtime, number)
        run(number)
        while batches.get_batch(runtime, number).status == "running":
            batches.take_turn(runtime, number)
        expect("The successes", batches.get_batch(runtime, number).results["success"], size)

    def in_python():
        selection = batches.matching(Search(workflow=name))
        batch = batches.create_batch(
            runtime, batches.Send("Count"), selection, principal=Principal("ada", "admin"), reason="Timing."
        )
        carry_out(
            batch.id,
            lambda n: batches.control_batch(
                runtime, n, "run", batches.Order(), principal=Principal("ada", "admin")
            ),
        )

    def by_api():
        order = {
            "plan": {"action": "send", "event": "Count"},
            "search": {"workflow": name},
            "reason": "Timing.",
        }
        carry_out(
            int(bench.post("/api/batches", order).json["id"]), lambda n: bench.post(f"/api/batches/{n}/run")
        )

    return {"Python": in_python, "API": by_api}


def migration(bench, size):
    runtime, name = bench.runtime, _population(bench, size)
    runtime.publish(_counter(name) | {"description": "The second version."})

    def in_python():
        result = migrating.migrate(runtime, name, 1, 2, principal=Principal("ada", "admin"), reason=None)
        expect("The number migrated", len(result.migrated), size)

    def by_api():
        result = bench.post(f"/api/definitions/{name}/migrate", {"fromVersion": 1, "toVersion": 2}).json
        expect("The number migrated", len(result["migrated"]), size)

    return {
        "Python": in_python,
        "API": by_api,
        "CLI": lambda: bench.cli("migrate", name, "--from", 1, "--to", 2),
    }


def simulating(bench, steps):
    document = _counter(bench.new_name())
    scenario = {"start": {"context": workload.CONTEXT}, "steps": [{"send": "Count"}] * steps}
    draft = Drafts(bench.runtime).create(json.dumps(document), [], Principal("ada", "admin"))
    path = bench.file({"definition": document, "scenarios": [{"name": "Counts", **scenario}]})
    run = json.dumps(scenario | {"position": steps})
    return {
        "Python": lambda: expect("The steps", simulate(document, scenario).steps[-1].context["steps"], steps),
        "API": lambda: bench.post(f"/api/drafts/{draft.id}/simulate", {"scenario": scenario}),
        "Page": lambda: bench.submit(f"/drafts/{draft.id}/simulation?tab=simulate", run=run),
        "CLI": lambda: bench.cli("test", path),
    }


@functools.cache
def _long_run(bench, steps):
    instance = _instance(bench, 1)
    with bench.runtime.transaction():
        for _ in range(steps):
            bench.runtime.trigger_event(instance.uuid, "Count")
    return instance


def replaying(bench, steps):
    """Exports one run from the database and replays it on a draft."""
    instance = _long_run(bench, steps)
    document = _counter(instance.workflow_name) | {"description": bench.new_name()}
    draft, path = (
        Drafts(bench.runtime).create(json.dumps(document), [], Principal("ada", "admin")),
        bench.file(document),
    )

    def in_python():
        expect(
            "The verdict", replay(export_record(bench.runtime, instance.uuid), document).verdict, "matched"
        )

    # Both would give up at their time limit, and still answer.
    def by_api():
        expect("The matches", bench.get(f"/api/drafts/{draft.id}/impact").json["replays"]["matched"], 1)

    def on_page():
        expect("A match shown", ">1 the same<" in bench.get(f"/drafts/{draft.id}/impact").text, True)

    return {
        "Python": in_python,
        "API": by_api,
        "Page": on_page,
        "CLI": lambda: bench.cli("replay", "--definition", path, "--strict"),
    }
