from concurrent.futures import ThreadPoolExecutor

import pytest

from statedeck import Worker
from tests.runtime.support import Gate, add_stock_handlers, workflow


@pytest.fixture
def called(runtime):
    """The stock commands that have been called, in order, whether or not their event committed."""
    return add_stock_handlers(runtime)


@pytest.fixture
def run_worker(open_runtime):
    workers = []

    def run_worker(runtime, **options):
        workers.append(Worker(runtime, **options))
        workers[-1].start()
        return workers[-1]

    yield run_worker
    for worker in workers:
        worker.stop()


@pytest.fixture
def start(runtime, called):
    """Registers a workflow with these states, starts an instance and gives its handle."""

    def start(states, **options):
        runtime.register(workflow(states))
        return runtime.get_handle(runtime.create_instance("order", **options).uuid)

    return start


@pytest.fixture
def observed(runtime):
    events = []
    runtime.observer("recorder")(events.append)
    return events


@pytest.fixture
def seen(runtime):
    """Each ctx that the command or the guard named "look" was given."""
    contexts = []
    runtime.command("look")(lambda subject, ctx: contexts.append(ctx))
    runtime.guard("look")(lambda subject, ctx: contexts.append(ctx) or True)
    return contexts


@pytest.fixture
def background(runtime):
    with ThreadPoolExecutor() as pool:
        yield pool.submit


@pytest.fixture
def gate(runtime, background):
    """The command named "wait". It opens at the end, so that a failing test leaves no thread behind."""
    gate = runtime.command("wait")(Gate())
    yield gate
    gate.open()
