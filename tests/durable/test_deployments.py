"""Durable work beside a process that lacks its handlers, or that another release has left behind."""

import time

import pytest

from statedeck import Worker
from statedeck.operations.search.metadata_index import Indexing
from statedeck.store import migrations
from statedeck_web import create_app
from tests.durable.support import parent, queue, settle, state_of
from tests.runtime.support import accepts, step, wait_until
from tests.web.support import browser_on


@pytest.fixture
def runtime(database_url, open_runtime):
    return open_runtime(database_url)


def test_the_overview_names_a_version_that_only_a_queued_child_needs(
    runtime, family, database_url, open_runtime
):
    family(parent(), {"sent": {"onEnter": step("charge")}})
    browser = browser_on(create_app(open_runtime(database_url), open_to_hosts=[]))
    notice = 'Version 1 of "item" has active instances, but these handlers are not registered: "charge"'

    assert notice in browser.page("/").text()
    settle(runtime)
    assert notice not in browser.page("/").text()


def test_a_worker_takes_no_work_while_the_schema_is_another_releases(
    runtime, start, gate, called, caplog, monkeypatch
):
    def set_schema(revision):
        with runtime.transaction() as connection:
            connection.exec_driver_sql(f"UPDATE {migrations.VERSION_TABLE} SET version_num = '{revision}'")

    steps = []
    monkeypatch.setattr(Indexing, "prepare_seconds", 0.01)
    monkeypatch.setattr(Indexing, "prepare", lambda runtime: steps.append(1))
    monkeypatch.setattr("statedeck.jobs.worker.HEARTBEAT_SECONDS", 0.01)
    order = start({"new": accepts(Go=step("wait", "log", to="done"))})
    uuid = queue(order).uuid
    work = Worker(runtime)
    work.start()
    try:
        gate.wait_for()
        wait_until(lambda: steps)
        set_schema("9999")
        wait_until(lambda: 'takes no more work. The database has schema "9999"' in caplog.text)
        before = len(steps)
        gate.open()
        wait_until(lambda: runtime.get_execution(uuid).status != "running")
        time.sleep(0.6)  # Longer than it takes to poll.

        assert (runtime.get_execution(uuid).status, called) == ("pending", [])
        assert len(steps) <= before + 1  # One may have been under way.
        assert caplog.text.count("takes no more work") == 1

        set_schema(migrations.HEAD)
        wait_until(lambda: state_of(order) == "done" and len(steps) > before + 1)
    finally:
        gate.open()
        work.stop()
