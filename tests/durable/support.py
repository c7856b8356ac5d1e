from tests.runtime.support import accepts, on_enter, step

WAITS = {"open": accepts(Finish=step(to="done"), Fail=step("decline", to="done", error="failed"))}
RUNS = {"working": on_enter("charge", "log", to="done")}


def queue(instance, event="Go", key="key-1", **options):
    return instance.enqueue_event(event, idempotency_key=key, **options)


def settle(runtime):
    """Runs executions and joins until none is due."""
    for _ in range(200):
        polled, joins = runtime.process_pending_executions(1000), runtime.process_joins(1000)
        assert not polled.failed
        if not (polled.processed or joins.processed or joins.rejected or joins.failed):
            return
    raise AssertionError("It never came to rest.")


def starts(workflow="item", for_each="context.items", name="spawn", **context):
    each = {"forEach": for_each} if for_each else {}
    context = context or ({"n": "item"} if for_each else {})
    return {
        "name": name,
        "start": {"workflow": workflow, **({"context": context} if context else {}), **each},
    }


def parent(join="all", *commands, waiting=None, **event):
    joined = step(*commands, **{"to": "done", **event}) | {"join": join}
    return {
        "new": {"onEnter": {"commands": [starts()], "targetState": "waiting"}},
        "waiting": accepts(Joined=joined, **(waiting or {})),
    }


def state_of(handle):
    return handle.get_instance().current_state
