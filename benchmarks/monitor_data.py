"""Fills a database for the monitor's benchmark: 500 instances driven through the runtime, then copied by SQL.

Every size has the same mix, so a hundred times the instances is also a hundred times the stuck ones.
"""

import hashlib
import json
import logging
import random
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

from sqlalchemy import text

from statedeck import RetryPolicy, Runtime
from statedeck.examples import EXAMPLES, register_handlers
from statedeck.operations import audit
from statedeck.operations.monitor.counts import renew_counts
from statedeck.operations.monitor.rollups import roll_up
from statedeck.operations.search.metadata_index import index_more
from statedeck.store import schema
from statedeck.testing import FakeClock

DRIVEN = 500
HOURS = 30 * 24
_TABLES = ("instances", "creations", "history", "failed_attempts", "audit", "active_states", "later_timers")
_HOURS_IN_A_CONFIGURATION = {"entry": 0, "Remind": HOURS + 3, "Escalate": HOURS + 5}
_CHARGE = {"commands": [{"name": "example.charge"}], "targetState": "paid"}

ORDER = {
    "name": "order",
    "initialState": "pending",
    "events": {"Note": {"commands": [{"name": "example.notify"}]}},
    "states": {
        "pending": {
            "events": {
                "Pay": _CHARGE | {"errorState": "declined"},
                # Just longer than the oldest has lived, so that deadlines lie ahead and none fires.
                "Expire": {"timeout": {"afterHours": HOURS + 3}, "targetState": "cancelled"},
            }
        },
        "declined": {"events": {"Retry": {"targetState": "pending"}}},
        "paid": {"events": {"Ship": {"commands": [{"name": "example.ship"}], "targetState": "shipped"}}},
        "shipped": {},
        "cancelled": {},
    },
}
RENEWAL = {
    "name": "renewal",
    "initialState": "due",
    "states": {
        "due": {
            "events": {
                "Renew": _CHARGE
                | {
                    "timeout": {"afterMinutes": 1},
                    "guard": {"name": "example.withinLimit", "metadata": {"limit": 500}},
                }
            }
        },
        "paid": {},
    },
}


def _contract():
    """The example, with both its timeouts past the end of the benchmark."""
    contract = json.loads(EXAMPLES["contract"].read_bytes())
    for name in ("Remind", "Escalate"):
        contract["states"]["review"]["events"][name]["timeout"] = {
            "afterHours": _HOURS_IN_A_CONFIGURATION[name]
        }
    return contract


def fill(url, size):
    """Starts are spread over the 30 days up to now."""
    start = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=HOURS)
    clock = FakeClock(start)
    with closing(Runtime(url, clock=clock, timeout_retry=RetryPolicy(max_attempts=1))) as runtime:
        _drive(runtime, clock)
        _multiply(runtime.store, start, size // DRIVEN)
    with example_runtime(url) as runtime:
        _analyze(runtime.store)
        catch_up(runtime)
        _analyze(runtime.store)


def example_runtime(url):
    runtime = Runtime(url)
    register_handlers(runtime)
    return closing(runtime)


def catch_up(runtime):
    """The worker's periodic jobs, without the pauses that it leaves for other writers."""
    for chore in (index_more, roll_up):
        while chore(runtime):
            pass
    renew_counts(runtime)


def paid_orders(runtime):
    """The UUIDs of the instances that wait to be shipped, shuffled. "Note" leaves them where they are."""
    query = "SELECT uuid FROM statedeck_instances WHERE workflow_name = 'order' AND current_state = 'paid'"
    uuids = [uuid for (uuid,) in runtime.store.read(query)]
    random.shuffle(uuids)
    return uuids


def _analyze(store):
    """What autovacuum would have done to a database that grew by itself. SQLite runs without statistics."""
    if store.engine.name != "sqlite":
        with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")


def _drive(runtime, clock):
    """Within one hour: 10% are statecharts, 20% more wait for a deadline, and 1.4% get stuck."""
    logging.getLogger("statedeck").setLevel(logging.CRITICAL)  # The failures are meant.
    register_handlers(runtime)
    runtime.publish(ORDER)
    runtime.publish(RENEWAL)
    runtime.publish(_contract())
    for number in range(DRIVEN):
        clock.advance(seconds=6)
        if number == DRIVEN // 2:
            runtime.publish(ORDER | {"description": "The second version."})
        card = {7: "timeout", 50: "timeout", 107: "timeout", 207: "timeout", 307: "declined", 407: "declined"}
        context = {"amount": 900 if number == 100 else 40, "card": card.get(number, "visa"), "cvv": "123"}
        metadata = {"customerId": f"c0-{number // 4}", "address": {"country": ("DE", "JP", "US")[number % 3]}}
        name = "contract" if number % 10 == 9 else "order" if number % 50 else "renewal"
        instance = runtime.create_instance(name, context, metadata, key=f"K0-{number}")
        if name == "order" and number % 5 != 1:
            with suppress(TimeoutError):
                if runtime.trigger_event(instance.uuid, "Pay").to_state == "paid" and number % 5 != 3:
                    runtime.trigger_event(instance.uuid, "Ship")
        if name == "contract":
            for event in (
                ["RequestChanges"] if number == 9 else ["Answer", "ApproveTerms", "Clear"][: number // 10 % 4]
            ):
                runtime.trigger_event(instance.uuid, event)
        if number % 100 == 1:
            audit.record(runtime, "rearm", {}, actor="ada", reason="A benchmark.", instance=instance)
    clock.advance(minutes=2)
    runtime.process_expired_workflows()


def _multiply(store, start, copies):
    tables = [schema.metadata.tables[f"statedeck_{name}"] for name in _TABLES]
    # An index is much quicker to build once than to keep current.
    indexes = _indexes_of(store, tables)
    with store.writing() as connection:
        for index in indexes:
            index.drop(connection)
    statements = []
    for table in tables:
        columns = [column.name for column in table.columns if column.name != "id"]
        values = ", ".join(_copied(table, name) for name in columns)
        order = "ORDER BY id" if "id" in table.columns else ""
        with store.writing() as connection:
            connection.exec_driver_sql(f"CREATE TABLE seed_{table.name} AS SELECT * FROM {table.name}")
        into = f"{table.name} ({', '.join(columns)})"
        statements.append(text(f"INSERT INTO {into} SELECT {values} FROM seed_{table.name} {order}"))
    for first in range(1, copies, 50):
        with store.writing() as connection:
            for copy in range(first, min(first + 50, copies)):
                later = timedelta(hours=copy * (HOURS - 1) // (copies - 1))
                values = {
                    "copy": str(copy),
                    "uuid_start": hashlib.sha256(str(copy).encode()).hexdigest()[:8],
                    "later": later // timedelta(microseconds=1),
                    "old_hour": f"{start:%Y-%m-%dT%H}",
                    "new_hour": f"{start + later:%Y-%m-%dT%H}",
                }
                # The mark keeps one replacement from being replaced by the next.
                for name, hours in _HOURS_IN_A_CONFIGURATION.items():
                    values[f"old_{name}"] = f"{start + timedelta(hours=hours):%Y-%m-%dT%H}"
                    values[f"marked_{name}"] = f"{start + later + timedelta(hours=hours):%Y-%m-%d@%H}"
                for statement in statements:
                    connection.execute(statement, values)
    for index in indexes:
        with store.writing() as connection:
            index.create(connection)


def _indexes_of(store, tables):
    indexes = {index.name: index for table in tables for index in table.indexes}
    if store.engine.name != "sqlite":
        return list(indexes.values())
    # In the order that the migrations made them, since of two equal indexes SQLite picks the later.
    made = store.read("SELECT name FROM sqlite_master WHERE type = 'index' ORDER BY rowid")
    return [indexes[name] for (name,) in made if name in indexes]


def _copied(table, column):
    """SQL for a column of a copy, which has its own UUID, key, customer and times."""
    if column == "instance_id":  # Each copy's rows are numbered after those of the copy before.
        return f"instance_id + {DRIVEN} * CAST(:copy AS BIGINT)"
    owner = "uuid" if "uuid" in table.columns else "instance_uuid"
    uuid = f"(CAST(:uuid_start AS TEXT) || substr({owner}, 9))"
    if column == owner:
        return uuid
    if column.endswith("_at"):
        return f"{column} + :later"
    if column in ("business_key", "metadata"):
        return f"replace({column}, '0-', CAST(:copy AS TEXT) || '-')"
    if column in ("record", "incidents", "timeout_retry"):
        return f"replace(replace({column}, {owner}, {uuid}), :old_hour, :new_hour)"
    if column == "configuration":  # Its times of entry, and its deadlines.
        for name in _HOURS_IN_A_CONFIGURATION:
            column = f"replace({column}, :old_{name}, :marked_{name})"
        return f"replace({column}, '@', 'T')"
    return column
