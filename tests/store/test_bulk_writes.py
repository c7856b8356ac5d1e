"""A commit of many rows, which PostgreSQL takes as one value, stores what a commit of each would."""

from contextlib import closing

import pytest
from sqlalchemy import create_engine, make_url

from statedeck.store import open_store, postgres_statements
from statedeck.store.transaction import StaleWriteError
from statedeck.testing.conformance.samples import at, create, event_names, instance, save, step, update, uuid

NUMBERS = range(1, 41)
TEXTS = ['a "b" \\ c', "?, {} %s $1", "null", "NULL", "0012", "\t\n\x1f", "Zoë 😀", " WHERE ", "[1]"]


def awkward(number):
    text = TEXTS[number % len(TEXTS)]
    key = f"{text}{number}" if number % 3 == 0 else None
    return instance(number, key=key, current_state=text, context={text: [text, "\0", 2**53 - 1, 0.1]})


@pytest.fixture(params=["own engine", "application's engine", "past the size limit"])
def store(request, database_url, monkeypatch):
    database = url = make_url(database_url)
    if request.param == "application's engine":
        is_sqlite = url.drivername == "sqlite"
        database = create_engine(url if is_sqlite else url.set(drivername="postgresql+psycopg"))
        request.addfinalizer(database.dispose)
    elif request.param == "past the size limit":
        monkeypatch.setattr(postgres_statements, "_MOST_BYTES_OF_ROWS", 100)
    with closing(open_store(database)) as store:
        create(store, *map(awkward, NUMBERS))
        yield store


def stored(store):
    return [store.get_instance(uuid(number)) for number in NUMBERS]


def test_text_stays_text_and_a_column_may_be_set_in_only_some_rows(store):
    assert stored(store) == list(map(awkward, NUMBERS))
    updates = [
        update(awkward(n), current_state=TEXTS[n % 4], expires_at=at(n) if n % 5 == 0 else None, context={})
        for n in NUMBERS
    ]

    save(store, *updates)

    assert stored(store) == [each.instance for each in updates]


def test_history_keeps_its_order(store):
    names = [f"event {number * 7 % 41}" for number in NUMBERS]

    save(store, *map(step, names))

    assert event_names(store) == names[::-1]


def test_one_stale_update_among_many_stores_nothing(store):
    updates = [update(awkward(number), current_state="paid") for number in NUMBERS]
    updates[30] = updates[30]._replace(read_version=5)

    with pytest.raises(StaleWriteError):
        save(store, step("Pay"), *updates)

    assert (stored(store), event_names(store)) == (list(map(awkward, NUMBERS)), [])
