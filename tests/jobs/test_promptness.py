"""A queued event starts on word from another process, and the short cuts on its way change no answer."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg

from statedeck import Runtime, Worker
from tests.support.server import eventually

RUN = {"targetState": "done", "commands": [{"name": "step"}]}
JOB = {"name": "job", "initialState": "new", "states": {"new": {"events": {"run": RUN}}, "done": {}}}
WAITING_FOR_A_LOCK = (
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
)


def opened(url, step=lambda: None):
    runtime = Runtime(url)
    runtime.command("step")(lambda _subject, _ctx: step())
    runtime.register(JOB)
    return closing(runtime)


def test_a_worker_that_does_not_poll_starts_each_event_of_another_runtime(database_url, monkeypatch):
    monkeypatch.setattr("statedeck.jobs.worker._POLL_SECONDS", 3600)
    monkeypatch.setattr("statedeck.store.notifications._QUIET_SECONDS", 0)
    started = threading.Semaphore(0)
    with opened(database_url, started.release) as working, opened(database_url) as sender:
        (worker := Worker(working)).start()
        try:
            for _ in range(5):
                uuid = sender.create_instance("job").uuid
                sender.enqueue_event(uuid, "run", idempotency_key="run")
                assert started.acquire(timeout=30)
                eventually(lambda uuid=uuid: sender.get_instance(uuid).current_state == "done")
        finally:
            worker.stop()


def test_a_repeat_that_waited_for_the_lock_finds_the_first_execution(postgres_url):
    with opened(postgres_url) as runtime, ThreadPoolExecutor() as pool:
        uuid = runtime.create_instance("job").uuid
        with runtime.transaction(), psycopg.connect(postgres_url, autocommit=True) as observer:
            first = runtime.enqueue_event(uuid, "run", idempotency_key="run")
            repeat = pool.submit(runtime.enqueue_event, uuid, "run", idempotency_key="run")
            eventually(lambda: observer.execute(WAITING_FOR_A_LOCK).fetchall())

        assert repeat.result().uuid == first.uuid
