"""Runs jobs of every kind as they fall due. Any number of workers may run.

One thread scans and hands the work out. It never runs application code, so no command can stall it.
"""

import logging
import os
import socket
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from statedeck.errors import WorkflowError
from statedeck.jobs.kind import Candidate, Kind
from statedeck.jobs.kinds import kind_named, kinds_for
from statedeck.jobs.lease import Lease
from statedeck.jobs.outcomes import Result
from statedeck.jobs.queue import BATCH_SIZE, work, work_together
from statedeck.jobs.sharing import Lane, Shares
from statedeck.records import Heartbeat
from statedeck.runtime.arguments import positive_integer
from statedeck.runtime.failures import format_failure
from statedeck.runtime.ids import new_uuid
from statedeck.store.base import SchemaChangedError
from statedeck.store.jobs import QUEUED

if TYPE_CHECKING:
    from statedeck.runtime import Runtime

log = logging.getLogger("statedeck")

DEFAULT_CONCURRENCY = 32
HEARTBEAT_SECONDS = 2.0
_POLL_SECONDS = 0.25
# Lets several jobs end before the next scan, which would otherwise cost more than they do.
_BUSY_PAUSE_SECONDS = 0.005
# How long to leave alone a job that someone else had, so that those behind it get a turn.
_PASS_OVER_SECONDS = 0.5
# How many jobs of a lane to line up, and how long a thread takes them before others get a chance.
_LINE_LENGTH, _LINE_SECONDS = 150, 0.1
# For the routines, and for lanes that start beside hung jobs. Threads are made only as they are needed.
_SPARE_THREADS = 1_000
_FORGET_WORKERS_AFTER = timedelta(days=1)


class _Task(NamedTuple):
    """A thread at work in one lane. It adds to `jobs` as it goes, and gives the keys that it dealt with."""

    kind: type[Kind]
    lane: Lane
    jobs: list[Candidate]
    began: float
    future: Future[set[str]]
    is_plain: bool

    @property
    def keys(self) -> list[str]:
        return [each.key for each in self.jobs]

    @property
    def unfinished(self) -> list[str]:
        """Those that it has finished may be due again, and must not wait for one that hangs."""
        return self.keys if self.is_plain else [self.jobs[-1].key]


class _Routine:
    """Runs beside the scan, since on SQLite a write may have to wait, and never beside itself."""

    def __init__(self, what: str, seconds: float, step: Callable[[], None]) -> None:
        self._what, self._seconds, self._step = what, seconds, step
        self._last: Future[None] | None = None
        self._next = 0.0
        self._is_failing = False

    def start_if_due(self, pool: ThreadPoolExecutor) -> None:
        if time.monotonic() >= self._next and (self._last is None or self._last.done()):
            self._next = time.monotonic() + self._seconds
            self._last = pool.submit(self.run)

    def run(self) -> None:
        """Logs only the first failure of a row."""
        try:
            self._step()
        except Exception as error:
            if not self._is_failing:
                cause = error if isinstance(error, WorkflowError) else format_failure(error)
                log.warning("The worker could not %s: %s", self._what, cause)
            self._is_failing = True
        else:
            self._is_failing = False


class Worker:
    """Runs up to `concurrency` jobs at once, and shares those places so that hung jobs starve no others."""

    def __init__(self, runtime: "Runtime", concurrency: int = DEFAULT_CONCURRENCY) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}:{new_uuid()[:4]}"
        self._runtime = runtime
        self._concurrency = positive_integer(concurrency, "concurrency")
        self._thread = threading.Thread(target=self._run, name="statedeck-worker", daemon=True)
        self._pool = ThreadPoolExecutor(self._concurrency + _SPARE_THREADS, "statedeck-job")
        self._kinds = kinds_for(runtime.store)
        self._heartbeat = _Routine("record its heartbeat", HEARTBEAT_SECONDS, self._save_heartbeat)
        self._routines = [self._heartbeat] + [
            _Routine(f"look for {kind.name} jobs", kind.prepare_seconds, partial(kind.prepare, runtime))
            for kind in self._kinds
            if kind.prepare_seconds is not None
        ]
        self._leases: set[Lease] = set()
        # Jobs that the last scan found and gave to no thread, for one that ends to go on with.
        self._lines: dict[Lane, deque[Candidate]] = {}
        self._has_finished = threading.Event()
        self._stopping = threading.Event()
        self._wake = threading.Event()
        self._scanning = threading.Lock()
        self._tasks: list[_Task] = []
        self._passed_over: dict[tuple[str, str], float] = {}
        self._is_outdated = False
        self._next_schema_check = 0.0

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        """Has it scan now."""
        self._wake.set()

    def begin_stopping(self) -> None:
        self._stopping.set()
        self.wake()

    def stop(self) -> None:
        """Takes no more work, and waits for the commands that are running. Another worker does the rest."""
        self.begin_stopping()
        if self._thread.is_alive():
            self._thread.join()

    def is_taking_work(self) -> bool:
        """False once told to stop, and while the database has the schema of another release."""
        return not (self._is_outdated or self._stopping.is_set())

    def _run(self) -> None:
        renewing = threading.Thread(target=self._renew_leases, name="statedeck-leases", daemon=True)
        renewing.start()
        with self._runtime.store.notifier.listening(self.wake, self._take_queued_if_idle):
            has_database = self._scan_until_stopped()
        with self._scanning:
            self._pool.shutdown()
        self._has_finished.set()
        renewing.join()
        if has_database:
            self._heartbeat.run()

    def _scan_until_stopped(self) -> bool:
        """Gives whether the last scan worked."""
        in_outage = False
        while not self._stopping.is_set():
            self._wake.clear()
            with self._scanning:
                is_busy = self._collect()
            try:
                self._check_schema_if_due()
                if self._is_outdated:
                    self._stopping.wait(_POLL_SECONDS)
                    continue
                with self._scanning:
                    self._dispatch()
                for routine in self._routines:  # Only after a scan that worked, which a heartbeat attests.
                    routine.start_if_due(self._pool)
            except Exception as error:
                if not in_outage:
                    unexpected = not isinstance(error, WorkflowError)
                    log.error("The worker cannot scan, and keeps trying: %s", error, exc_info=unexpected)
                in_outage = True
            else:
                if in_outage:
                    log.warning("The worker is scanning again.")
                in_outage = False
            if is_busy or in_outage:
                self._stopping.wait(_BUSY_PAUSE_SECONDS)
            if not self._stopping.is_set():
                self._wake.wait(_POLL_SECONDS)
        return not (self._is_outdated or in_outage)

    def _check_schema_if_due(self) -> None:
        """While it is another release's, the worker sends no heartbeat either, and so shows as silent."""
        if time.monotonic() < self._next_schema_check:
            return
        try:
            self._runtime.store.check_schema()
        except SchemaChangedError as error:
            if not self._is_outdated:
                log.error("The worker takes no more work. %s", error)
            self._is_outdated = True
        else:
            if self._is_outdated:
                log.warning("The schema is this release's again, so the worker goes on.")
            self._is_outdated = False
        self._next_schema_check = time.monotonic() + HEARTBEAT_SECONDS

    def _collect(self) -> bool:
        """Gives whether any task had ended."""
        now = time.monotonic()
        self._passed_over = {each: until for each, until in self._passed_over.items() if until > now}
        ended = [task for task in self._tasks if task.future.done()]
        for task in ended:
            self._tasks.remove(task)
            # A handler that calls sys.exit() gets past its job, and must not take the worker with it.
            if (error := task.future.exception()) is not None:
                name = type(error).__name__  # Its text could quote a secret.
                log.error(
                    "A %s ended with %s", task.kind.what, name, extra={task.kind.log_field: task.keys[-1]}
                )
            for key in set(task.keys) - (set() if error else task.future.result()):
                self._passed_over[task.lane.kind, key] = now + _PASS_OVER_SECONDS
        return bool(ended)

    def _take_queued_if_idle(self) -> bool:
        """On the thread that heard a notification. Most are of a queued event, which so starts soonest."""
        if self._tasks:
            return False
        with self._scanning, suppress(WorkflowError):  # The next scan reports an outage.
            if not self._tasks and self.is_taking_work():
                self._runtime.catalog.ensure_initialized()
                self._dispatch_from(kind_named(QUEUED), Shares(self._concurrency, ()))
        return bool(self._tasks)

    def _dispatch(self) -> None:
        """The kind with the fewest jobs chooses first, so that a flood of one holds up no other."""
        self._runtime.catalog.ensure_initialized()
        shares = Shares(self._concurrency, ((task.lane, task.began) for task in self._tasks))
        if shares.is_full:
            return
        next_due = self._runtime.store.next_due([kind.name for kind in self._kinds])
        running, now = Counter(task.lane.kind for task in self._tasks), self._runtime.now()
        self._kinds.append(self._kinds.pop(0))
        for kind in sorted(self._kinds, key=lambda each: running[each.name]):
            if kind.name in next_due and next_due[kind.name] <= now and not shares.is_full:
                self._dispatch_from(kind, shares)

    def _dispatch_from(self, kind: type[Kind], shares: Shares) -> None:
        taken = {key for task in self._tasks if task.lane.kind == kind.name for key in task.unfinished}
        full = {lane for lane in shares.loads if lane.kind == kind.name and not shares.has_room_for(lane)}
        skip = {lane.waiting for lane in full}
        batches: dict[Lane, list[Candidate]] = {}
        lines: dict[Lane, deque[Candidate]] = {}
        waiting = 0
        for job in kind.find(self._runtime.services, self._runtime.now(), skip):
            key, due, is_plain = job
            if key in taken or (kind.name, key) in self._passed_over:
                continue
            if (lane := Lane(kind.name, due.waiting)) in batches:
                batches[lane].append(job)
                if len(batches[lane]) == BATCH_SIZE:
                    self._submit(kind, lane, batches.pop(lane), is_plain=True)
            elif shares.has_room_for(lane):
                shares.take(lane)
                if is_plain:
                    batches[lane] = [job]
                else:
                    self._lines.pop(lane, None)  # It is out of date, and may have this job too.
                    self._submit(kind, lane, [job], is_plain=False)
            else:
                waiting += 1
                if not is_plain:
                    lines.setdefault(lane, deque()).append(job)
                if is_plain or len(lines[lane]) == _LINE_LENGTH:
                    skip.add(lane.waiting)
                if shares.is_full and waiting >= _LINE_LENGTH:
                    break
        for lane, batch in batches.items():
            self._submit(kind, lane, batch, is_plain=True)
        self._lines = {
            lane: line for lane, line in (self._lines | lines).items() if line and shares.loads[lane]
        }

    def _submit(self, kind: type[Kind], lane: Lane, jobs: list[Candidate], is_plain: bool) -> None:
        future = self._pool.submit(self._work_together if is_plain else self._work, kind, lane, jobs)
        future.add_done_callback(lambda _: self.wake())
        self._tasks.append(_Task(kind, lane, jobs, time.monotonic(), future, is_plain))

    def _work_together(self, kind: type[Kind], _lane: Lane, jobs: list[Candidate]) -> set[str]:
        return _dealt_with(work_together(self._runtime, kind, [each.key for each in jobs], self._leases))

    def _work(self, kind: type[Kind], lane: Lane, jobs: list[Candidate]) -> set[str]:
        """Adds to `jobs` those that it takes from the line. A scan for each would cost more than most do."""
        results, until = [], time.monotonic() + _LINE_SECONDS
        for job in jobs:
            results.append(
                work(self._runtime, kind, job.key, self.is_taking_work, self._leases, job.due.instance_uuid)
            )
            if time.monotonic() < until and self.is_taking_work():
                with suppress(KeyError, IndexError):
                    jobs.append(self._lines[lane].popleft())
        return _dealt_with(results)

    def _renew_leases(self) -> None:
        """Each on a thread of its own, since on SQLite one may have to wait while the next falls due."""
        renewing: dict[Lease, threading.Thread] = {}
        while not self._has_finished.wait(min(self._runtime.options.lease.total_seconds() / 10, 1.0)):
            renewing = {lease: thread for lease, thread in renewing.items() if thread.is_alive()}
            for lease in self._leases.copy():
                if lease not in renewing and lease.needs_renewal:
                    renewing[lease] = threading.Thread(target=_renew, args=(lease,), daemon=True)
                    renewing[lease].start()
        for thread in renewing.values():
            thread.join()

    def _save_heartbeat(self) -> None:
        now = self._runtime.now()
        heartbeat = Heartbeat(self.name, now, stopped=self._has_finished.is_set())
        self._runtime.store.save_heartbeat(heartbeat, now - _FORGET_WORKERS_AFTER)


def _dealt_with(results: list[Result]) -> set[str]:
    return {each.key for each in results if each.ending not in ("skipped", "failed")}


def _renew(lease: Lease) -> None:
    """One that cannot be renewed is lost, which its own job finds out and reports."""
    with suppress(WorkflowError):
        lease.renew()
