"""Fires timeouts and joins, and runs queued events, as they fall due. Any number of workers may run.

One thread scans and hands the work out. It never runs application code, so no command can stall it.
"""

import logging
import os
import socket
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from itertools import chain, islice
from typing import NamedTuple

from statedeck.errors import WorkflowError
from statedeck.records import Heartbeat
from statedeck.runtime.arguments import positive_integer
from statedeck.runtime.executions import Lease, take_turn
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.joins import JoinFiring
from statedeck.runtime.runtime import Runtime
from statedeck.runtime.scanning import Finder, scan
from statedeck.runtime.sweep import BATCH_SIZE, Candidate, fire_together, scan_timeouts
from statedeck.store import Waiting
from statedeck.store.base import SchemaChangedError

log = logging.getLogger("statedeck")

DEFAULT_CONCURRENCY = 32
HEARTBEAT_SECONDS = 2.0
_POLL_SECONDS = 0.25
# Lets several jobs end before the next scan, which would otherwise cost more than they do.
_SHORTEST_PAUSE_SECONDS = 0.005
# How long to leave alone an instance that someone else had locked, so that those behind it get a turn.
_PASS_OVER_SECONDS = 0.5
# How many executions to line up, and how long a job takes them before others get a chance at its place.
_LINE_LENGTH, _LINE_SECONDS = 200, 0.1
_REWAKE_SECONDS = 10.0
_FORGET_WORKERS_AFTER = timedelta(days=1)


class _Source(NamedTuple):
    """A kind of work. `run` returns the UUIDs that it dealt with, so not those that were locked."""

    what: str
    scan: Callable[[set[Waiting]], Iterator[Candidate]]
    run: Callable[[Waiting, list[str]], set[str]]
    log_field: str = "instance_uuid"


class _Job(NamedTuple):
    source: _Source
    waiting: Waiting
    uuids: list[str]
    future: Future[set[str]]


class _Routine:
    """Runs beside the scan, since on SQLite a write may have to wait, and never beside itself."""

    def __init__(self, pool: ThreadPoolExecutor, seconds: float, work: Callable[[], None]) -> None:
        self._pool, self._seconds, self._work = pool, seconds, work
        self._last: Future[None] | None = None
        self._next = 0.0

    def run_if_due(self) -> None:
        if time.monotonic() >= self._next and (self._last is None or self._last.done()):
            self._next = time.monotonic() + self._seconds
            self._last = self._pool.submit(self._work)


class Worker:
    """Runs up to `concurrency` jobs at once. No one state gets more than three quarters of them."""

    def __init__(self, runtime: Runtime, concurrency: int = DEFAULT_CONCURRENCY) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}:{new_uuid()[:4]}"
        self._runtime = runtime
        self._concurrency = positive_integer(concurrency, "concurrency")
        self._most_per_state = max(1, self._concurrency * 3 // 4)
        self._thread = threading.Thread(target=self._run, name="statedeck-worker", daemon=True)
        # The extra threads are for the routines.
        self._pool = ThreadPoolExecutor(self._concurrency + 2, "statedeck-job")
        self._routines = [
            _Routine(self._pool, HEARTBEAT_SECONDS, lambda: self._save_heartbeat(stopped=False)),
            _Routine(self._pool, _REWAKE_SECONDS, self._recheck_joins),
        ]
        self._sources = [
            _Source(
                "timeout", lambda skip: scan_timeouts(runtime.services, runtime.now(), skip), self._expire
            ),
            _Source("join", lambda skip: self._scan(runtime.store.find_woken, skip), self._join),
            _Source("queued event", self._scan_queued, self._execute, "execution_uuid"),
        ]
        self._leases: set[Lease] = set()
        # Executions that the last scan found and gave to no job, for a job that ends to go on with.
        self._lines: dict[Waiting, deque[str]] = {}
        self._has_finished = threading.Event()
        self._stopping = threading.Event()
        self._wake = threading.Event()
        self._jobs: list[_Job] = []
        self._passed_over: dict[tuple[str, str], float] = {}
        self._is_outdated = False
        self._next_schema_check = 0.0

    def start(self) -> None:
        self._thread.start()

    def begin_stopping(self) -> None:
        self._stopping.set()
        self._wake.set()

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
        in_outage = False
        while not self._stopping.wait(_SHORTEST_PAUSE_SECONDS):
            self._wake.clear()
            try:
                self._collect()
                self._check_schema_if_due()
                if self._is_outdated:
                    self._stopping.wait(_POLL_SECONDS)
                    continue
                self._dispatch()
                for routine in self._routines:  # Only after a scan that worked, which a heartbeat attests.
                    routine.run_if_due()
            except Exception as error:
                if not in_outage:
                    unexpected = not isinstance(error, WorkflowError)
                    log.error("The worker cannot scan, and keeps trying: %s", error, exc_info=unexpected)
                in_outage = True
            else:
                if in_outage:
                    log.warning("The worker is scanning again.")
                in_outage = False
            self._wake.wait(_POLL_SECONDS)
        self._pool.shutdown()
        self._has_finished.set()
        renewing.join()
        if not (self._is_outdated or in_outage):
            self._save_heartbeat(stopped=True)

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

    def _collect(self) -> None:
        now = time.monotonic()
        self._passed_over = {each: until for each, until in self._passed_over.items() if until > now}
        for job in [job for job in self._jobs if job.future.done()]:
            self._jobs.remove(job)
            # A handler that calls sys.exit() gets past its job, and must not take the worker with it.
            if (error := job.future.exception()) is not None:
                kind = type(error).__name__  # Its text could quote a secret.
                log.error(
                    "A %s ended with %s", job.source.what, kind, extra={job.source.log_field: job.uuids[-1]}
                )
            for uuid in set(job.uuids) - (set() if error else job.future.result()):
                self._passed_over[job.source.what, uuid] = now + _PASS_OVER_SECONDS

    def _dispatch(self) -> None:
        """The kind with the fewest jobs chooses first, so that a flood of one holds up no other."""
        self._runtime.catalog.ensure_initialized()
        running = Counter(job.source.what for job in self._jobs)
        self._sources.append(self._sources.pop(0))
        for source in sorted(self._sources, key=lambda each: running[each.what]):
            if len(self._jobs) < self._concurrency:
                self._dispatch_from(source)

    def _dispatch_from(self, source: _Source) -> None:
        jobs = [job for job in self._jobs if job.source is source]
        taken = {uuid for job in jobs for uuid in job.uuids}
        load = Counter(job.waiting for job in jobs)
        full = {waiting for waiting, count in load.items() if count >= self._most_per_state}
        batches: dict[Waiting, list[str]] = {}
        for due, is_plain in source.scan(full):
            if due.uuid in taken or (source.what, due.uuid) in self._passed_over:
                continue
            if due.waiting not in batches and len(self._jobs) + len(batches) >= self._concurrency:
                break
            batch = batches.setdefault(due.waiting, [])
            batch.append(due.uuid)
            if not is_plain or len(batch) == BATCH_SIZE:
                self._submit(source, due.waiting, batches.pop(due.waiting))
                load[due.waiting] += 1
                if load[due.waiting] >= self._most_per_state:
                    full.add(due.waiting)
        for waiting, batch in batches.items():
            self._submit(source, waiting, batch)

    def _submit(self, source: _Source, waiting: Waiting, uuids: list[str]) -> None:
        future = self._pool.submit(source.run, waiting, uuids)
        future.add_done_callback(lambda _: self._wake.set())
        self._jobs.append(_Job(source, waiting, uuids, future))

    def _scan(self, find: Finder, skip: set[Waiting]) -> Iterator[Candidate]:
        found = scan(self._runtime.services, find, self._runtime.now(), skip)
        return (Candidate(due, is_plain=False) for due, _ in found)

    def _expire(self, _waiting: Waiting, uuids: list[str]) -> set[str]:
        return {each.uuid for each in fire_together(self._runtime.services, uuids) if each.run or each.retry}

    def _join(self, _waiting: Waiting, uuids: list[str]) -> set[str]:
        firing = JoinFiring(self._runtime.services, uuids[0])
        is_settled = all(each.run or each.retry for each in firing.fire())
        return set(uuids) if is_settled and firing.has_looked else set()

    def _scan_queued(self, skip: set[Waiting]) -> Iterator[Candidate]:
        found = self._scan(self._runtime.store.find_queued, skip)
        first = list(islice(found, _LINE_LENGTH))
        lines: dict[Waiting, deque[str]] = {}
        for due, _ in first:
            lines.setdefault(due.waiting, deque()).append(due.uuid)
        self._lines |= lines
        for candidate in chain(first, found):
            if candidate.due.waiting not in skip:
                with suppress(KeyError, ValueError, IndexError):  # A job may be taking from it too.
                    lines[candidate.due.waiting].remove(candidate.due.uuid)
                yield candidate

    def _execute(self, waiting: Waiting, uuids: list[str]) -> set[str]:
        """Adds to `uuids` those that it takes from the line. A scan for each would cost more than most do."""
        services, settled, until = self._runtime.services, set(), time.monotonic() + _LINE_SECONDS
        for uuid in uuids:
            turn = take_turn(services, uuid, self.is_taking_work, self._leases)
            if turn.ending not in ("skipped", "failed"):
                settled.add(uuid)
            if time.monotonic() < until and self.is_taking_work():
                with suppress(KeyError, IndexError):
                    uuids.append(self._lines[waiting].popleft())
        return settled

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

    def _recheck_joins(self) -> None:
        try:
            self._runtime.catalog.join_rechecks.recheck_joins()
        except WorkflowError as error:
            log.warning("The worker could not look for joins that a new version brought: %s", error)

    def _save_heartbeat(self, stopped: bool) -> None:
        now = self._runtime.now()
        try:
            self._runtime.store.save_heartbeat(
                Heartbeat(self.name, now, stopped), now - _FORGET_WORKERS_AFTER
            )
        except WorkflowError as error:
            log.warning("The worker's heartbeat was not recorded: %s", error)


def _renew(lease: Lease) -> None:
    """One that cannot be renewed is lost, which its own job finds out and reports."""
    with suppress(WorkflowError):
        lease.renew()
