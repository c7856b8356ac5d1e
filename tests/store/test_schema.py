"""Creating and upgrading the tables, and whether the queries that must stay fast use their indexes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from statedeck import WorkflowError
from statedeck.store import Due, Waiting, migrations, open_store, schema
from statedeck.store.rows import SELECT_TO_LOCK
from statedeck.testing.conformance.samples import NOW, at, create, instance, save, step, uuid
from tests.store.shop import PATIENCE, running, start_store
from tests.support.forks import FORKS


@pytest.fixture
def store(database_url):
    with closing(open_store(database_url)) as store:
        store.identity()
        yield store


def describe_tables(connection):
    tables = inspect(connection)

    def describe_index(index):
        conditions = {key: str(value) for key, value in index.get("dialect_options", {}).items()}
        return index["name"], index["column_names"], index["unique"], conditions

    return {
        name: (
            [
                (column["name"], repr(column["type"]), column["nullable"])
                for column in tables.get_columns(name)
            ],
            tables.get_pk_constraint(name)["constrained_columns"],
            sorted(map(describe_index, tables.get_indexes(name))),
        )
        for name in tables.get_table_names()
        if name != migrations.VERSION_TABLE
    }


def test_the_migrations_build_exactly_the_declared_tables(store):
    with store.writing() as connection:
        migrated = describe_tables(connection)
        schema.metadata.drop_all(connection)
        schema.metadata.create_all(connection)
        declared = describe_tables(connection)

    assert migrated == declared
    assert migrated.keys() == schema.metadata.tables.keys()


def test_head_names_the_last_migration():
    assert ScriptDirectory(str(Path(migrations.__file__).parent)).get_heads() == [migrations.HEAD]


def test_every_table_and_index_carries_our_prefix(store):
    tables = inspect(store.engine)
    names = tables.get_table_names()
    names += [index["name"] for name in names for index in tables.get_indexes(name)]

    assert [name for name in names if not name.startswith("statedeck_")] == []


def test_processes_that_start_at_once_all_get_the_schema(database_url):
    barrier, outcomes = FORKS.Barrier(6), FORKS.Queue()

    with ExitStack() as stack:
        for _ in range(6):
            stack.enter_context(running(start_store, database_url, barrier, outcomes))

        assert [outcomes.get(timeout=PATIENCE) for _ in range(6)] == [[(migrations.HEAD,)]] * 6


def test_threads_that_start_at_once_all_get_the_schema(database_url, open_runtime):
    stores = [open_runtime(database_url).store for _ in range(6)]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda store: store.list_versions(), stores)) == [{}] * 6


def test_a_newer_schema_is_refused_and_left_alone(database_url, store, open_runtime):
    with store.writing() as connection:
        connection.exec_driver_sql("UPDATE statedeck_alembic_version SET version_num = '9999'")
    older = open_runtime(database_url)

    for _attempt in range(2):
        with pytest.raises(WorkflowError, match=r'schema "9999", from a newer Statedeck.*Upgrade Statedeck'):
            older.get_instance(uuid(1))

    assert store.read("SELECT * FROM statedeck_alembic_version") == [("9999",)]


def test_a_migration_that_fails_leaves_no_table_behind(database_url, open_runtime):
    store = open_runtime(database_url).store
    with store.engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE statedeck_workers (in_the_way INTEGER)")

    with pytest.raises(WorkflowError, match="statedeck_workers"):
        store.list_versions()

    assert inspect(store.engine).get_table_names() == ["statedeck_workers"]


def plan_of(store, call):
    """The database's plan for the last query that `call` makes."""
    queries, read = [], store.read
    store.read = lambda sql, *values: queries.append((sql, values)) or read(sql, *values)
    call(store)
    del store.read
    sql, values = queries[-1]
    explain = "EXPLAIN QUERY PLAN" if store.engine.name == "sqlite" else "EXPLAIN"
    return "\n".join(row[-1] for row in store.read(f"{explain} {sql}", *values))


LISTING = (
    "SELECT uuid FROM statedeck_instances WHERE workflow_name = ? {} AND id < ? ORDER BY id DESC LIMIT 20"
)
LAST_SEEN = Due(at(-5), uuid(5), Waiting("order", 1, "new"), 1)

INDEXED = [
    ("instances_by_due", lambda store: store.find_due(NOW, 20)),
    ("instances_by_due", lambda store: store.find_due(NOW, 20, LAST_SEEN, [Waiting("flow-1", 1, "new")])),
    ("instances_by_parked", lambda store: store.find_parked(20)),
    ("instances_by_parked", lambda store: store.find_parked(20, "flow-1")),
    ("instances_by_uuid", lambda store: store.read(f"{SELECT_TO_LOCK} WHERE uuid = ?", uuid(1))),
    ("instances_by_key", lambda store: store.find_by_key("flow-1", "key-1")),
    ("instances_by_workflow", lambda store: store.read(LISTING.format(""), "flow-1", 2500)),
    (
        "instances_by_state",
        lambda store: store.read(LISTING.format("AND current_state = ?"), "flow-1", "s1", 2500),
    ),
    ("history_by_instance", lambda store: store.get_history(uuid(1), 20)),
]


def test_scans_and_listings_use_their_indexes(store):
    numbers = range(3000)
    spread = [
        instance(
            n,
            key=f"key-{n}",
            workflow_name=f"flow-{n % 199}",
            current_state=f"s{n % 7}",
            expires_at=at(n - 100),
        )
        for n in numbers
    ]
    create(store, *spread)
    save(store, *(step("pay", n) for n in numbers))
    with store.writing() as connection:
        connection.exec_driver_sql("ANALYZE")

    for index, call in INDEXED:
        plan = plan_of(store, call)
        assert f"statedeck_{index}" in plan
        assert "TEMP B-TREE" not in plan


def test_sqlite_without_statistics_lists_stuck_instances_from_their_own_index(sqlite_url):
    """Two indexes fit equally well, and it takes the one made last. A migration must keep that order."""
    with closing(open_store(sqlite_url)) as store:
        stuck = LISTING.format("AND cause IS NOT NULL")

        assert "statedeck_instances_stuck" in plan_of(store, lambda store: store.read(stuck, "order", 100))
