import pytest

from statedeck import Worker
from tests.runtime.conftest import background, called, gate, observed, seen, start  # noqa: F401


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
