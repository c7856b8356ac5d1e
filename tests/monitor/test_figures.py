"""The rollups and the counts."""

import threading
import time
from collections import Counter
from types import SimpleNamespace

import pytest

from statedeck import Worker
from statedeck.operations.monitor import counts
from statedeck.operations.monitor.activity import Point, activity_of, all_time, failures_rose_at
from statedeck.operations.monitor.counts import SharedCounts, renew_counts
from statedeck.operations.monitor.histogram import bin_of, quantile
from statedeck.operations.monitor.rollups import WINDOWS, waiting_since
from tests.monitor.support import ORDER, catch_up
from tests.support.server import eventually


def busy(activity):
    return [(point.events, point.failures) for point in activity.points if point.events]


def test_events_failures_and_traffic_are_added_up_by_minute_and_version(shop, runtime, clock):
    shop.start("Note", "Pay")
    catch_up(runtime)
    shop.start("Pay")
    clock.advance(minutes=1)
    runtime.publish(ORDER | {"description": "Second", "version": 2})
    shop.start(("Pay", "crash"), ("Pay", "DECLINED"))
    shop.mood = "refuse"
    shop.start("Hold")
    assert waiting_since(runtime) is not None

    catch_up(runtime)

    hour = activity_of(runtime, "order", WINDOWS["1h"])
    assert (busy(hour), waiting_since(runtime)) == ([(3, 0), (3, 2)], None)
    assert hour.traffic == {
        ("open", "Note", "open"): 1,
        ("open", "Pay", "paid"): 2,
        ("open", "Pay", "declined"): 1,
        ("declined", "onEnter", "declined"): 1,
    }
    assert busy(activity_of(runtime, "order", WINDOWS["24h"], version=2)) == [(3, 2)]


def test_time_in_state_runs_through_notes_and_a_migration(shop, runtime, clock):
    uuid = shop.start()
    clock.advance(seconds=30)
    shop.send(uuid, "Hold")
    for _ in range(60):
        clock.advance(seconds=10)
        shop.send(uuid, "Note")
    runtime.publish(ORDER | {"version": 2})
    runtime.migrate_instances("order", 1, 2)
    clock.advance(minutes=10)
    shop.send(uuid, "Cancel")

    catch_up(runtime)

    hour = activity_of(runtime, "order", WINDOWS["1h"])
    medians = {state: stay.median for state, stay in hour.time_in_state.items()}
    assert medians == pytest.approx({"open": 30, "held": 1200}, rel=0.05)
    assert sum(point.events for point in hour.points) == 62


def test_a_long_history_is_not_read_again_for_each_of_its_steps(shop, runtime):
    uuid = shop.start("Note")
    columns = "instance_uuid, created_at, record"
    with runtime.store.writing() as connection:
        for _ in range(14):
            connection.exec_driver_sql(
                f"INSERT INTO statedeck_history ({columns}) SELECT {columns} FROM statedeck_history"
            )
    shop.send(uuid, "Cancel")
    started = time.process_time()

    catch_up(runtime)

    assert time.process_time() - started < 4
    assert all_time(runtime)["order"][1].events == 2**14 + 1


def test_old_buckets_are_dropped_and_the_totals_stay(shop, runtime, clock):
    for _ in range(3):
        clock.advance(days=40)
        shop.start("Pay")
        catch_up(runtime)

    assert runtime.store.read("SELECT count(*) FROM statedeck_rollups")[0][0] == len(WINDOWS) + 1
    assert all_time(runtime)["order"][1].events == 3


def test_quantiles_are_within_five_percent():
    bins = Counter(bin_of(seconds) for seconds in range(1, 1001))

    assert [quantile(bins, 0.5), quantile(bins, 0.95)] == pytest.approx([500, 950], rel=0.05)


@pytest.mark.parametrize(
    ("failures", "index"),
    [
        ([0, 0, 0, 0, 2, 9, 30, 30], 4),
        ([1, 0, 2, 1, 1, 20, 25, 22], 5),
        ([0, 40, 0, 0, 0, 0, 0, 0], 1),
        ([2, 1, 2, 3, 1, 2, 3, 2], None),
        ([9, 9, 9, 0, 0, 0, 0, 0], None),
        ([0, 0, 0, 0, 0, 0, 0, 1], None),
        ([0, 0, 0, 0, 0, 0, 0, 0], None),
    ],
)
def test_a_rise_in_failures_is_dated_and_noise_is_not(failures, index):
    assert failures_rose_at([Point(None, 50, each) for each in failures]) == index


def test_a_small_database_is_counted_afresh_with_its_oldest_and_expiring(shop, runtime, clock):
    shared, began = SharedCounts(runtime), clock.now()
    shop.start()
    clock.advance(minutes=5)
    assert (shared.of("order").by_state(), shared.attention_total()) == ({"open": 1}, 0)

    for event in ("Bill", "Hold", ("Pay", "crash")):
        shop.start(event)

    counted = shared.of("order")
    assert (counted.by_state()["open"], counted.expiring, shared.attention_total()) == (2, 2, 1)
    assert [tally.oldest for tally in counted.tallies if tally.state == "open"] == [began]


def test_a_large_database_is_never_counted_by_a_request(shop, runtime, clock, monkeypatch):
    monkeypatch.setattr(counts, "SMALL_DATABASE", 1)
    counters, count_all = set(), counts.count_all

    def noting_the_thread(runtime):
        counters.add(threading.current_thread())
        return count_all(runtime)

    monkeypatch.setattr(counts, "count_all", noting_the_thread)
    shop.start(), shop.start()
    shared, first = SharedCounts(runtime), clock.now()
    assert shared.all().counted_at is None
    eventually(lambda: shared.all().counted_at)

    shop.start(("Pay", "crash"))
    clock.advance(minutes=1)
    renew_counts(runtime)
    in_another_process = SharedCounts(runtime).of("order")
    assert (in_another_process.total(active=True), in_another_process.counted_at) == (2, first)

    later = time.time() + 600
    monkeypatch.setattr(counts, "time", SimpleNamespace(time=lambda: later, monotonic=time.monotonic))
    eventually(lambda: shared.attention_total() == 1)
    assert threading.current_thread() not in counters


def test_the_worker_keeps_the_rollups_and_the_counts_current(shop, runtime, monkeypatch):
    monkeypatch.setattr(counts, "SMALL_DATABASE", 1)
    shop.start("Pay"), shop.start()
    worker = Worker(runtime)
    worker.start()
    try:
        eventually(lambda: all_time(runtime) and runtime.store.read("SELECT 1 FROM statedeck_counts"))
    finally:
        worker.stop()

    assert SharedCounts(runtime).all().of("order").by_state() == {"open": 1, "paid": 1}
