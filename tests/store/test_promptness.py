"""A worker learns of a job from a notification or, where there is none, from its poll."""

import threading
import time

from statedeck import Worker
from tests.runtime.support import accepts, step, workflow


def starts_job_of_another_runtime(open_runtime, url):
    started, (ours, theirs) = threading.Event(), (open_runtime(url), open_runtime(url))
    for runtime in (ours, theirs):
        runtime.command("note")(lambda subject, ctx: started.set())
        runtime.register(workflow({"new": accepts(Go=step("note", to="done"))}))
    ours.initialize()
    worker = Worker(ours)
    worker.start()
    try:
        uuid = theirs.create_instance("order").uuid
        time.sleep(1)  # Past its first scans.
        theirs.enqueue_event(uuid, "Go", idempotency_key="once")
        return started.wait(20)
    finally:
        worker.stop()


def test_a_worker_needs_no_poll_to_start_a_job(open_runtime, database_url, monkeypatch):
    monkeypatch.setattr("statedeck.jobs.worker._POLL_SECONDS", 3600)

    assert starts_job_of_another_runtime(open_runtime, database_url)


def test_behind_a_pooler_the_poll_finds_it(open_runtime, postgres_url, behind_pooler):
    assert starts_job_of_another_runtime(open_runtime, behind_pooler(postgres_url))
