"""Everything that `statedeck worker` does. Any number may run on one database."""

from contextlib import ExitStack

from statedeck.jobs.worker import DEFAULT_CONCURRENCY, Worker
from statedeck.operations import batches, monitor, schedules
from statedeck.operations.search import metadata_index
from statedeck.runtime import Runtime


class Background:
    """A `Worker`, and beside it the batches, the schedules, the monitor's figures and the search index."""

    def __init__(self, runtime: Runtime, concurrency: int = DEFAULT_CONCURRENCY) -> None:
        self._worker = Worker(runtime, concurrency)
        self._chores = [
            chore for part in (batches, schedules, monitor, metadata_index) for chore in part.chores(runtime)
        ]
        self._running = ExitStack()

    def start(self) -> None:
        self._worker.start()
        self._running.callback(self._worker.stop)
        for chore in self._chores:
            chore.start(may_work=self._worker.is_taking_work)
            self._running.callback(chore.stop)

    def stop(self) -> None:
        """Waits for the commands that are running."""
        # All at once, or on a silent database each would wait for its own time limit in turn.
        self._worker.begin_stopping()
        for chore in self._chores:
            chore.begin_stopping()
        self._running.close()
