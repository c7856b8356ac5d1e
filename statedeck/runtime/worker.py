"""Fires timeouts as they fall due. Any number of workers may run beside each other.

One thread scans and hands the work out. It never runs application code, so no command can stall it.
"""

import logging
import os
import socket
import threading
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta
from typing import NamedTuple

from statedeck.errors import WorkflowError
from statedeck.records import Heartbeat
from statedeck.runtime.arguments import positive_integer
from statedeck.runtime.calls import new_uuid
from statedeck.runtime.runtime import Runtime
from statedeck.runtime.sweep import BATCH_SIZE, Fired, fire_together, scan
from statedeck.store import Waiting

log = logging.getLogger("statedeck")

DEFAULT_CONCURRENCY = 32
HEARTBEAT_SECONDS = 2.0
_POLL_SECONDS = 0.25
# Lets several jobs end before the next scan, which would otherwise cost more than they do.
_SHORTEST_PAUSE_SECONDS = 0.005
# How long to leave alone an instance that someone else had locked, so that those behind it get a turn.
_PASS_OVER_SECONDS = 0.5
_FORGET_WORKERS_AFTER = timedelta(days=1)


class _Job(NamedTuple):
    waiting: Waiting
    uuids: list[str]
    future: Future[list[Fired]]


class Worker:
    """Runs up to `concurrency` timeouts at once. No one state gets more than three quarters of them."""

    def __init__(self, runtime: Runtime, concurrency: int = DEFAULT_CONCURRENCY) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}:{new_uuid()[:4]}"
        self._runtime = runtime
        self._concurrency = positive_integer(concurrency, "concurrency")
        self._most_per_state = max(1, self._concurrency * 3 // 4)
        self._thread = threading.Thread(target=self._run, name="statedeck-worker", daemon=True)
        # The extra thread is for heartbeats.
        self._pool = ThreadPoolExecutor(self._concurrency + 1, "statedeck-timeout")
        self._stopping = threading.Event()
        self._wake = threading.Event()
        self._jobs: list[_Job] = []
        self._passed_over: dict[str, float] = {}
        self._heartbeat: Future[None] | None = None
        self._next_heartbeat = 0.0

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Takes no more timeouts, and waits for those that are running."""
        self._stopping.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        in_outage = False
        while not self._stopping.wait(_SHORTEST_PAUSE_SECONDS):
            self._wake.clear()
            try:
                self._collect()
                self._dispatch()
                self._beat_if_due()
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
        self._save_heartbeat(stopped=True)

    def _collect(self) -> None:
        now = time.monotonic()
        self._passed_over = {uuid: until for uuid, until in self._passed_over.items() if until > now}
        for job in [job for job in self._jobs if job.future.done()]:
            self._jobs.remove(job)
            # A handler that calls sys.exit() gets past the sweep, and must not take the worker with it.
            if (error := job.future.exception()) is not None:
                kind = type(error).__name__  # Its text could quote a secret.
                log.error("A timeout ended with %s", kind, extra={"instance_uuid": job.uuids[0]})
            settled = {each.uuid for each in ([] if error else job.future.result()) if each.run or each.retry}
            self._passed_over |= dict.fromkeys(set(job.uuids) - settled, now + _PASS_OVER_SECONDS)

    def _dispatch(self) -> None:
        self._runtime.catalog.ensure_initialized()
        taken = {uuid for job in self._jobs for uuid in job.uuids} | self._passed_over.keys()
        load = Counter(job.waiting for job in self._jobs)
        full = {waiting for waiting, jobs in load.items() if jobs >= self._most_per_state}
        batches: dict[Waiting, list[str]] = {}
        for due, is_plain in scan(self._runtime.services, self._runtime.now(), full):
            if due.uuid in taken:
                continue
            if due.waiting not in batches and len(self._jobs) + len(batches) >= self._concurrency:
                break
            batch = batches.setdefault(due.waiting, [])
            batch.append(due.uuid)
            if not is_plain or len(batch) == BATCH_SIZE:
                self._submit(due.waiting, batches.pop(due.waiting))
                load[due.waiting] += 1
                if load[due.waiting] >= self._most_per_state:
                    full.add(due.waiting)
        for waiting, batch in batches.items():
            self._submit(waiting, batch)

    def _submit(self, waiting: Waiting, uuids: list[str]) -> None:
        future = self._pool.submit(fire_together, self._runtime.services, uuids)
        future.add_done_callback(lambda _: self._wake.set())
        self._jobs.append(_Job(waiting, uuids, future))

    def _beat_if_due(self) -> None:
        """Follows a scan that worked, and is written elsewhere, since on SQLite it may have to wait."""
        if time.monotonic() >= self._next_heartbeat and (self._heartbeat is None or self._heartbeat.done()):
            self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
            self._heartbeat = self._pool.submit(self._save_heartbeat, stopped=False)

    def _save_heartbeat(self, stopped: bool) -> None:
        now = self._runtime.now()
        try:
            self._runtime.store.save_heartbeat(
                Heartbeat(self.name, now, stopped), now - _FORGET_WORKERS_AFTER
            )
        except WorkflowError as error:
            log.warning("The worker's heartbeat was not recorded: %s", error)
