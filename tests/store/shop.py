"""The workflow that these tests run, and the callers that they start in other processes."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from statedeck import Runtime, WorkflowError
from tests.support.forks import FORKS

# Only a hang reaches this.
PATIENCE = 60

ORDER = {
    "name": "order",
    "initialState": "new",
    "states": {
        "new": {
            "onEnter": {"commands": [{"name": "welcome"}]},
            "events": {"pay": {"targetState": "paid", "commands": [{"name": "charge"}]}},
        },
        "paid": {},
    },
}


def nothing(_ctx):
    pass


def stock(runtime, welcome=nothing):
    """Registers the workflow. The subject of "pay" is a function, which its command calls with `ctx`."""
    runtime.command("welcome")(lambda _subject, ctx: welcome(ctx))
    runtime.command("charge")(lambda action, ctx: (action or nothing)(ctx) and None)
    runtime.register(ORDER)
    return runtime


def state_of(runtime, uuid):
    return runtime.get_instance(uuid).current_state


@contextmanager
def running(target, *arguments, context=FORKS):
    process = context.Process(target=target, args=arguments)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


@contextmanager
def paying_slowly(runtime, uuid, first=nothing):
    """Keeps an event's command running on another thread for the length of the block."""
    started, finish = threading.Event(), threading.Event()

    def charge(ctx):
        first(ctx)
        started.set()
        assert finish.wait(PATIENCE)

    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(runtime.trigger_event, uuid, "pay", charge)
        try:
            assert started.wait(PATIENCE)
            yield
        finally:
            finish.set()
        result.result()


def pay_forever(url, uuid, started, writes):
    def charge(ctx):
        if writes:
            ctx.connection.exec_driver_sql("CREATE TABLE half_done (n INTEGER)")
        started.set()
        time.sleep(PATIENCE)

    stock(Runtime(url)).trigger_event(uuid, "pay", charge)


def race(url, ledger, action, targets, runtime_count, threads, barrier, outcomes):
    """Each thread tries each target, at the same moment as the threads of the other processes."""

    def note(text):
        with Path(ledger).open("a") as file:
            file.write(f"{text}\n")
        time.sleep(0.02)  # Leaves the others time to get in, if the lock would let them.

    runtimes = [stock(Runtime(url), lambda ctx: note(ctx.key)) for _ in range(runtime_count)]

    def attempt(runtime, target):
        barrier.wait(PATIENCE)
        try:
            if action == "create":
                runtime.create_instance("order", key=target)
            else:
                key = "once" if action == "pay with a key" else None
                runtime.trigger_event(target, "pay", lambda _ctx: note(target), idempotency_key=key)
        except WorkflowError as error:
            return target, type(error).__name__
        return target, "done"

    def work(thread):
        return [attempt(runtimes[thread % runtime_count], target) for target in targets]

    with ThreadPoolExecutor(threads) as pool:
        outcomes.put([outcome for each in pool.map(work, range(threads)) for outcome in each])


def start_store(url, barrier, outcomes):
    store = Runtime(url).store
    barrier.wait(PATIENCE)
    try:
        outcomes.put(store.read("SELECT * FROM statedeck_alembic_version"))
    except WorkflowError as error:
        outcomes.put(str(error))
