"""Real processes and threads, racing on real databases."""

import multiprocessing
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import pytest
from sqlalchemy import inspect

from statedeck import WorkflowInstanceBusyError
from tests.store.shop import PATIENCE, pay_forever, paying_slowly, race, running, state_of
from tests.support.forks import FORKS

BRIEF = timedelta(milliseconds=100)
RUNTIMES_BY_PROCESS = (2, 1, 1)
THREADS = 4
CALLERS = THREADS * len(RUNTIMES_BY_PROCESS)

fork = multiprocessing.get_context("fork")


@pytest.fixture
def run_race(database_url, tmp_path):
    """Returns how the calls ended, and for which targets a command ran."""

    def run_race(action, targets):
        ledger, barrier, outcomes = tmp_path / "ledger", FORKS.Barrier(CALLERS), FORKS.Queue()
        with ExitStack() as stack:
            for runtimes in RUNTIMES_BY_PROCESS:
                arguments = database_url, ledger, action, targets, runtimes, THREADS, barrier, outcomes
                stack.enter_context(running(race, *arguments))
            ended = Counter(each for _ in RUNTIMES_BY_PROCESS for each in outcomes.get(timeout=PATIENCE))
        return ended, ledger.read_text().split()

    return run_race


def one_winner(targets, error):
    return {(target, end): n for target in targets for end, n in (("done", 1), (error, CALLERS - 1))}


def test_a_raced_event_runs_its_command_once(shop, run_race):
    uuids = [shop.create_instance("order").uuid for _ in range(5)]

    ended, ran = run_race("pay", uuids)

    assert ran == uuids
    assert ended == one_winner(uuids, "InvalidEventError")
    assert [row.event_name for row in shop.get_history(uuids[0])] == ["pay", "onEnter"]


def test_a_raced_idempotency_key_runs_once_and_answers_everyone(shop, run_race):
    uuids = [shop.create_instance("order").uuid for _ in range(3)]

    ended, ran = run_race("pay with a key", uuids)

    assert ran == uuids
    assert ended == {(uuid, "done"): CALLERS for uuid in uuids}


def test_processes_that_start_on_an_empty_database_create_one_schema_and_each_key_once(
    database_url, run_race, open_runtime
):
    keys = [f"A-{number}" for number in range(5)]

    ended, ran = run_race("create", keys)

    assert ran == keys
    assert ended == one_winner(keys, "DuplicateKeyError")
    store = open_runtime(database_url).store
    assert sum(store.count_instances("order").values()) == len(keys)
    assert store.list_versions() == {"order": [1]}
    assert len(store.read("SELECT * FROM statedeck_alembic_version")) == 1


def test_a_sleeping_command_does_not_delay_another_instance(shop):
    slow, quick = (shop.create_instance("order").uuid for _ in range(2))

    with paying_slowly(shop, slow):
        shop.trigger_event(quick, "pay")
        assert (state_of(shop, slow), state_of(shop, quick)) == ("new", "paid")

    assert state_of(shop, slow) == "paid"


def test_a_command_sleeping_in_another_process_holds_only_its_own_instance(database_url, open_shop):
    shop, started = open_shop(database_url, lock_timeout=timedelta(seconds=0.3)), FORKS.Event()
    slow, quick = (shop.create_instance("order").uuid for _ in range(2))

    with running(pay_forever, database_url, slow, started, False):
        assert started.wait(PATIENCE)
        assert shop.trigger_event(quick, "pay").to_state == "paid"
        with pytest.raises(WorkflowInstanceBusyError, match=slow):
            shop.trigger_event(slow, "pay")


@pytest.mark.parametrize("writes", [False, True], ids=["waiting", "writing"])
def test_a_killed_process_releases_its_instance_and_saves_nothing(database_url, shop, writes):
    uuid, started = shop.create_instance("order").uuid, FORKS.Event()
    with running(pay_forever, database_url, uuid, started, writes):
        assert started.wait(PATIENCE)

    assert shop.trigger_event(uuid, "pay").from_state == "new"
    assert not inspect(shop.store.engine).has_table("half_done")


def try_to_pay(runtime, uuids, outcomes):
    for uuid in uuids:
        try:
            outcomes.put(runtime.trigger_event(uuid, "pay").to_state)
        except WorkflowInstanceBusyError:
            outcomes.put("busy")


def test_a_forked_child_uses_the_runtime_but_not_the_parents_locks(database_url, open_shop):
    shop, outcomes = open_shop(database_url, lock_timeout=timedelta(seconds=0.3)), fork.Queue()
    held, free = (shop.create_instance("order").uuid for _ in range(2))

    def fork_a_child(_ctx):
        with running(try_to_pay, shop, [held, free], outcomes, context=fork):
            assert [outcomes.get(timeout=PATIENCE) for _ in range(2)] == ["busy", "paid"]

    shop.trigger_event(held, "pay", fork_a_child)

    assert (state_of(shop, held), state_of(shop, free)) == ("paid", "paid")


def test_closing_one_runtime_keeps_the_locks_of_another(sqlite_url, open_shop):
    shop, other, outcomes = open_shop(sqlite_url, lock_timeout=BRIEF), open_shop(sqlite_url), fork.Queue()
    uuid = other.create_instance("order").uuid

    def close_the_other(_ctx):
        other.close()
        with running(try_to_pay, shop, [uuid], outcomes, context=fork):
            assert outcomes.get(timeout=PATIENCE) == "busy"

    assert shop.trigger_event(uuid, "pay", close_the_other).to_state == "paid"


def test_two_paths_to_one_sqlite_file_share_their_locks(tmp_path, sqlite_url, open_shop):
    shop = open_shop(sqlite_url)
    uuid = shop.create_instance("order").uuid
    (tmp_path / "link.db").symlink_to(tmp_path / "test.db")
    linked = open_shop(f"sqlite:///{tmp_path / 'link.db'}", lock_timeout=BRIEF)

    with paying_slowly(shop, uuid), pytest.raises(WorkflowInstanceBusyError):
        linked.trigger_event(uuid, "pay")


def test_the_sqlite_writer_gives_way_to_the_holder_of_an_instance(sqlite_url, open_shop):
    shop = open_shop(sqlite_url, lock_timeout=timedelta(seconds=PATIENCE))
    uuid, ran = shop.create_instance("order").uuid, []

    with paying_slowly(shop, uuid), shop.transaction():
        start = time.monotonic()
        with pytest.raises(WorkflowInstanceBusyError):
            shop.trigger_event(uuid, "pay", ran.append)
        assert time.monotonic() - start < PATIENCE / 2

    assert (ran, state_of(shop, uuid)) == ([], "paid")


def test_many_threads_lose_no_event(shop):
    def order_and_pay(_number):
        uuid = shop.create_instance("order").uuid
        shop.trigger_event(uuid, "pay")
        return state_of(shop, uuid), len(shop.get_history(uuid))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(order_and_pay, range(100))) == [("paid", 2)] * 100
