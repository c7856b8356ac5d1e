"""The rows that index configurations are always those of the stored instances, and cost no more than that."""

import random
from contextlib import closing, suppress

import pytest
from msgspec.structs import replace
from sqlalchemy import Connection, create_engine

from statedeck.operations.batches.deleting import delete_instance
from statedeck.records import Configuration, Timer
from statedeck.store import InstanceUpdate, open_store
from statedeck.store.durable import Internals
from statedeck.store.postgres_pipeline import Pipeline
from statedeck.store.postgres_statements import as_one_statement
from statedeck.store.rows import Read, to_micros
from statedeck.store.types import Locked
from statedeck.store.write_set import WriteSet
from statedeck.testing.conformance.samples import at, create, instance, new, save, update, uuid
from tests.runtime.support import workflow
from tests.runtime.trees import review, step

STATES = "SELECT i.uuid, state, a.definition_version, entered_at, is_current, is_terminated FROM \
statedeck_active_states a LEFT JOIN statedeck_instances i ON i.id = instance_id"
TIMERS = "SELECT instance_uuid, state, event, due_at FROM statedeck_later_timers UNION ALL \
SELECT uuid, due_state, due_event, due_at FROM statedeck_instances WHERE due_at IS NOT NULL"


@pytest.fixture
def store(database_url):
    with closing(open_store(database_url)) as store:
        yield store


def anywhere(chance):
    if chance.random() < 0.2:
        return {"current_state": "new", "configuration": None}
    leaves = chance.sample("abcd", chance.randint(1, 3))
    entered_at = {name: at(chance.randrange(2)) for name in ("top", *leaves)}
    timers = [Timer(name, "Remind", chance.choice([None, at(1), at(2), at(3)])) for name in entered_at]
    return {
        "current_state": "top" if len(leaves) > 1 else leaves[0],
        "configuration": Configuration(leaves, entered_at, timers),
        "definition_version": chance.choice([1, 1, 2]),
        "terminated": chance.random() < 0.1,
    }


def assert_indexed(store, numbers):
    stored = [each for number in numbers if (each := store.get_instance(uuid(number))).configuration]
    assert sorted(map(tuple, store.read(STATES))) == sorted(
        (
            each.uuid,
            state,
            each.definition_version,
            to_micros(since),
            state == each.current_state,
            each.terminated,
        )
        for each in stored
        for state, since in each.entered_at.items()
        if [state] != each.active_states
    )
    assert sorted(map(tuple, store.read(TIMERS))) == sorted(
        (each.uuid, timer.state, timer.event, to_micros(timer.due_at))
        for each in stored
        for timer in each.configuration.timers
        if timer.due_at and not store.get_internals(each.uuid).execution
    )


@pytest.mark.parametrize("count", [1, 3, 30])
def test_the_index_follows_any_writes(store, count):
    chance, numbers = random.Random(count), range(count)
    create(store, *(instance(number, **anywhere(chance)) for number in numbers))
    assert_indexed(store, numbers)

    def move(transaction):
        moved = [update(store.get_instance(uuid(number)), **anywhere(chance)) for number in numbers]
        busy = Internals(execution=chance.choice([None, None, uuid(0)]))
        transaction.write(*(each._replace(internals=busy) for each in moved))

    for _ in range(60 // count + 4):
        with store.transaction() as transaction:
            for _ in range(chance.randint(1, 3)):
                if chance.random() < 0.7:
                    transaction.lock_free_instances([uuid(number) for number in numbers])
                if chance.random() < 0.3:
                    with suppress(KeyError), transaction.savepoint():
                        move(transaction)
                        transaction.connection()
                        raise KeyError
                move(transaction)
        assert_indexed(store, numbers)


def test_an_instance_made_and_moved_in_one_transaction_is_indexed(store):
    chance = random.Random(0)
    first = instance(1, **anywhere(chance))

    save(store, new(first))
    with store.transaction() as transaction:
        transaction.write(new(second := replace(first, uuid=uuid(2))))
        transaction.write(update(second, **anywhere(chance)))

    assert_indexed(store, [1, 2])


def writes_of(before, after):
    batch = WriteSet()
    batch.add([InstanceUpdate(after, 0)], {before.uuid: Read(Locked(before, 1), "{}", 7)})
    return batch


def test_a_flat_instance_writes_no_further_row():
    assert writes_of(instance(), instance(current_state="paid", expires_at=at(1))).indexing == {}


def test_a_step_in_one_region_changes_one_row_in_one_statement():
    def in_review(legal, since):
        entered_at = {"review": at(0), legal: since, "security": at(0)}
        timers = [Timer(legal, "Remind", since), Timer("review", "Escalate", at(9))]
        return instance(
            current_state="review", configuration=Configuration([legal, "security"], entered_at, timers)
        )

    batch = writes_of(in_review("reading", at(0)), in_review("signing", at(1)))

    written = [(statement.verb, row[2]) for statement, rows in batch.indexing.items() for row in rows]
    assert written == [("DELETE", "reading"), ("INSERT", "signing")]
    assert as_one_statement(batch) is not None


@pytest.fixture
def reviewing(open_runtime):
    def reviewing(url):
        runtime = open_runtime(url)
        runtime.publish(
            workflow(review({"Remind": step(hours=1)}, {"Nudge": step(hours=2)}, Escalate=step(hours=3)))
        )
        return runtime

    return reviewing


def test_an_event_in_a_tree_takes_two_round_trips_to_postgres(postgres_url, reviewing, monkeypatch):
    runtime, trips, run = reviewing(postgres_url), [], Pipeline.run
    made = runtime.create_instance("order").uuid
    monkeypatch.setattr(Pipeline, "run", lambda *given, **more: trips.append(1) or run(*given, **more))

    for event in ("Read", "Close"):
        runtime.trigger_event(made, event)

    assert len(trips) == 4


def test_deleting_an_instance_takes_its_rows_and_no_others(database_url, reviewing):
    runtime = reviewing(database_url)
    doomed, kept = (runtime.create_instance("order").uuid for _ in range(2))

    with runtime.services.transaction() as transaction:
        transaction.lock_instance(doomed)
        delete_instance(runtime, doomed)

    assert [row[0] for row in runtime.store.read(STATES)] == [kept] * 5
    assert [row[0] for row in runtime.store.read(TIMERS)] == [kept] * 3


def test_the_index_commits_and_rolls_back_with_the_hosts_transaction(database_url, reviewing):
    runtime = reviewing(database_url)
    made, engine = runtime.create_instance("order").uuid, create_engine(runtime.store.engine.url)

    for event, end in (
        ("Read", Connection.rollback),
        ("Scan", Connection.commit),
        ("Read", Connection.rollback),
    ):
        with engine.connect() as connection:
            with runtime.joining(connection):
                runtime.trigger_event(made, event)
            end(connection)
    engine.dispose()

    assert {row[1] for row in runtime.store.read(STATES)} == {
        "review",
        "legal",
        "reading",
        "security",
        "scanned",
    }
