"""Each row of a followed table is handled once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import create_engine, text

from statedeck.operations.querying import log_reader
from statedeck.operations.querying.log_reader import LogReader

FOLLOWER = LogReader("test", "statedeck_history", "record")
INSERT = text("INSERT INTO statedeck_history (instance_uuid, created_at, record) VALUES ('', 0, :name)")


def append(runtime, *names):
    with runtime.store.writing() as connection:
        connection.execute(INSERT, [{"name": name} for name in names])


def delete(runtime, *names):
    with runtime.store.writing() as connection:
        connection.execute(text("DELETE FROM statedeck_history WHERE record = :n"), [{"n": n} for n in names])


def follow(runtime, limit=500):
    handled = []
    while FOLLOWER.advance(runtime, lambda _, rows: handled.extend(name for _, name in rows), limit):
        pass
    return handled


def unhandled(runtime):
    query = "SELECT record FROM statedeck_history WHERE id BETWEEN ? AND ?"
    return [name for ids in FOLLOWER.unhandled(runtime) for (name,) in runtime.store.read(query, *ids)]


def test_rows_come_once_and_again_only_if_their_handler_raised(runtime):
    append(runtime, *"abc")
    with pytest.raises(ZeroDivisionError):
        FOLLOWER.advance(runtime, lambda *_: 1 / 0)

    assert unhandled(runtime) == follow(runtime, limit=2) == list("abc")
    assert unhandled(runtime) == follow(runtime) == []


def test_rows_after_deleted_ones_are_not_missed(runtime, monkeypatch):
    monkeypatch.setattr(log_reader, "_MOST_GAPS", 2)
    append(runtime, *"abcdefghi")
    delete(runtime, *"bdfh")
    assert follow(runtime) == list("acegi")

    delete(runtime, *"gi")
    append(runtime, "j")

    assert unhandled(runtime) == follow(runtime) == ["j"]
    assert len(FOLLOWER.unhandled(runtime)) == 1


def test_a_row_that_commits_late_is_handled_and_holds_up_no_other(postgres_url, open_runtime):
    runtime = open_runtime(postgres_url)
    append(runtime, "first")
    engine = create_engine(postgres_url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.connect() as slow, engine.connect() as doomed:
        slow.execute(INSERT, [{"name": "slow 1"}, {"name": "slow 2"}])
        doomed.execute(INSERT, {"name": "doomed"})
        append(runtime, "quick")
        assert (follow(runtime), follow(runtime)) == (["first", "quick"], [])

        slow.commit()
        assert unhandled(runtime) == follow(runtime, limit=1) == ["slow 1", "slow 2"]
        assert len(FOLLOWER.unhandled(runtime)) == 2
    engine.dispose()

    assert (follow(runtime), len(FOLLOWER.unhandled(runtime))) == ([], 1)


def test_several_workers_beside_several_writers_handle_each_row_once(runtime):
    names, written = [str(number) for number in range(300)], threading.Event()

    def work():
        handled = []
        while not written.wait(0.001):
            handled += follow(runtime, limit=7)
        return handled

    with ThreadPoolExecutor(3) as workers, ThreadPoolExecutor(6) as writers:
        results = [workers.submit(work) for _ in range(3)]
        try:
            list(writers.map(lambda name: append(runtime, name), names))
        finally:
            written.set()
        handled = [name for result in results for name in result.result()]

    assert sorted(handled + follow(runtime)) == sorted(names)
