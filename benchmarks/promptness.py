"""How soon an idle worker starts a job that another process queues, beside Procrastinate's worker.

The time runs from just before the call that queues the job to the first line of the job's function.
"""

import logging
import multiprocessing
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing.connection import Connection

import procrastinate
import psutil

from benchmarks.databases import empty_databases
from benchmarks.measuring import DATABASES, in_turns, installed, option_parser, print_heading, print_row
from statedeck import Runtime, Worker

_RUN = {"targetState": "done", "commands": [{"name": "step"}]}
JOB = {"name": "job", "initialState": "new", "states": {"new": {"events": {"run": _RUN}}, "done": {}}}
_PATIENCE_SECONDS = 60


class StatedeckQueue:
    name = "Statedeck"

    def __init__(self, url: str, started: Connection) -> None:
        self._runtime = Runtime(url)
        self._runtime.command("step")(lambda _subject, _ctx: started.send(time.monotonic()))
        self._runtime.register(JOB)

    @contextmanager
    def opened(self) -> Iterator[None]:
        self._runtime.initialize()
        yield
        self._runtime.close()

    def work(self) -> None:
        Worker(self._runtime).start()
        time.sleep(86_400)

    def next_job(self) -> Callable[[], object]:
        uuid = self._runtime.create_instance("job").uuid
        return partial(self._runtime.enqueue_event, uuid, "run", idempotency_key="run")


class ProcrastinateQueue:
    name = "Procrastinate"

    def __init__(self, url: str, started: Connection) -> None:
        logging.getLogger("procrastinate").setLevel(logging.ERROR)
        self._app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=url))
        self._task = self._app.task(name="step")(lambda: started.send(time.monotonic()))

    @contextmanager
    def opened(self) -> Iterator[None]:
        with self._app.open():
            self._app.schema_manager.apply_schema()
            yield

    def work(self) -> None:
        self._app.run_worker()

    def next_job(self) -> Callable[[], object]:
        return self._task.defer


Queue = type[StatedeckQueue] | type[ProcrastinateQueue]


def _work(queue: Queue, url: str, started: Connection) -> None:
    queue(url, started).work()


@contextmanager
def with_worker(queue: Queue, url: str) -> Iterator[tuple[Callable[[], float], psutil.Process]]:
    """Gives a function that queues one job and returns its wait in milliseconds, and the worker."""
    context = multiprocessing.get_context("spawn")
    starts, started = context.Pipe(duplex=False)
    side, worker = queue(url, started), context.Process(target=_work, args=(queue, url, started))

    def time_one() -> float:
        enqueue = side.next_job()
        time.sleep(random.uniform(0.03, 0.08))  # The worker comes to rest, at any point of its poll.
        before = time.monotonic()
        enqueue()
        if not starts.poll(_PATIENCE_SECONDS):
            raise TimeoutError(f"{queue.name} started no job in {_PATIENCE_SECONDS} s.")
        return float(starts.recv() - before) * 1000

    with side.opened():
        worker.start()
        try:
            yield time_one, psutil.Process(worker.pid)
        finally:
            worker.kill()
            worker.join()


def idle_percent(workers: list[psutil.Process], seconds: float) -> list[float]:
    """Of one core."""
    time.sleep(3)  # For the figures and the index to catch up.
    for worker in workers:
        worker.cpu_percent()
    time.sleep(seconds)
    return [worker.cpu_percent() for worker in workers]


def main() -> None:
    parser = option_parser(__doc__, rounds=200)
    parser.add_argument("--idle-seconds", type=float, default=20)
    options = parser.parse_args()
    columns = "Database", "Queue", "Median ms", "90th percentile", "Idle worker, % of a core"
    print_heading("From queueing a job in one process to its start in another", *columns)
    for kind in installed(options.databases):
        queues: list[Queue] = [StatedeckQueue, ProcrastinateQueue] if kind == "postgres" else [StatedeckQueue]
        with empty_databases(kind, len(queues)) as urls, ExitStack() as stack:
            sides = [stack.enter_context(with_worker(*each)) for each in zip(queues, urls, strict=True)]
            waits = in_turns([time_one for time_one, _ in sides], options.rounds)
            idle = idle_percent([worker for _, worker in sides], options.idle_seconds)
        for queue, own, percent in zip(queues, waits, idle, strict=True):
            figures = statistics.median(own), statistics.quantiles(own, n=10)[-1], percent
            print_row(DATABASES[kind], queue.name, *(f"{figure:.1f}" for figure in figures))


if __name__ == "__main__":
    main()
