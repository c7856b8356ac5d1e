"""Who gets a lock, how long others wait for it, and what is left behind."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from statedeck import WorkflowInstanceBusyError
from statedeck.data import encode
from statedeck.store import locks, open_store
from statedeck.store.locks import ThreadLocks, lock_number, locks_for
from statedeck.testing.conformance.expectations import elsewhere
from statedeck.testing.conformance.samples import create, instance, uuid
from tests.runtime.support import PATIENCE_SECONDS, race, wait_until
from tests.support.sqlite import prepared_sqlite

fork = multiprocessing.get_context("fork")
on_postgres = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


class User:
    """Keeps a set of locks alive, as a store does."""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "test.db").touch()
    return str(tmp_path / "test.db")


@pytest.fixture(params=["byte ranges", "lock files"])
def held(request, monkeypatch, path):
    if request.param == "lock files":
        monkeypatch.setattr(locks, "fcntl", None)
    return locks_for(path, user=request.node)


@contextmanager
def other_process(path, *names):
    """Gives which of the names it got, and holds those for the length of the block."""
    ours, theirs = fork.Pipe()

    def hold():
        own = locks_for(path, user=hold)
        theirs.send([own.acquire(name, 0) for name in names])
        theirs.poll(PATIENCE_SECONDS)

    child = fork.Process(target=hold)
    child.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        child.kill()
        child.join()


def test_a_names_number_is_the_same_in_every_release():
    """During an upgrade, old and new processes must take the same lock."""
    assert lock_number("order") == 0x110798F111285E77


def test_a_released_name_can_be_taken_again():
    named = ThreadLocks()
    for _ in range(2):
        assert named.acquire("a", 0)
        named.release("a")


def test_a_wait_that_raises_leaves_nothing_behind():
    named = ThreadLocks()
    named.acquire("a", 0)

    with pytest.raises(ValueError, match="timeout"):
        named.acquire("a", -2)
    named.release("a")

    assert named._locks == {}


def test_a_name_is_remembered_only_while_it_is_held_or_awaited():
    named = ThreadLocks()
    assert named.acquire("a", 1e30)
    assert not named.acquire("a", 0)
    assert named._locks["a"][1] == 1

    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(named.acquire, "a", PATIENCE_SECONDS)
        wait_until(lambda: named._locks["a"][1] == 2)
        named.release("a")
        assert waiter.result(PATIENCE_SECONDS)
    assert not named.acquire("a", 0)
    named.release("a")

    assert named._locks == {}


def test_another_process_is_kept_from_a_held_name_and_no_other(held, path):
    assert [held.acquire(name, 0) for name in ("kept", "freed", "kept")] == [True, True, False]
    held.release("freed")

    with other_process(path, "kept", "freed", "new") as got:
        assert got == [False, True, True]


def test_neighbouring_numbers_are_separate_locks(held, path, monkeypatch):
    monkeypatch.setattr(locks, "lock_number", int)
    assert all(held.acquire(name, 0) for name in "124")
    held.release("1")

    with other_process(path, *"012345") as got:
        assert got == [True, True, False, True, False, True]


def test_a_name_comes_free_in_a_child_when_its_parent_lets_go(held, path):
    ours, theirs = fork.Pipe()
    held.acquire("a", 0)
    child = fork.Process(target=lambda: theirs.send(theirs.poll(PATIENCE_SECONDS) and held.acquire("a", 0)))
    child.start()

    held.release("a")
    ours.send("free")
    child.join(PATIENCE_SECONDS)

    assert ours.poll() and ours.recv()


def test_a_wait_for_another_process_polls_ever_more_gently_until_its_deadline(held, path, monkeypatch):
    pauses = []
    with other_process(path, "a"):
        watch = SimpleNamespace(monotonic=lambda: 100 + len(pauses), sleep=pauses.append)
        monkeypatch.setattr(locks, "time", watch)
        assert not held.acquire("a", 7)

    assert pauses == [0.0002, 0.0004, 0.0008, 0.0016, 0.0032, 0.005, 0.005]
    assert held.acquire("a", 0)


def test_a_name_stays_free_if_the_system_cannot_lock_it(held, monkeypatch):
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(locks, "lock_number", lambda name: 1 / 0)
        held.acquire("a", 0)

    assert held.acquire("a", 0)


def test_a_files_locks_are_shared_by_its_users_and_closed_after_the_last(path):
    first, second = User(), User()
    shared = locks_for(path, first)
    assert locks_for(path, second) is shared
    assert shared.acquire("a", 0)

    del first, second

    assert locks_for(path, User()) is not shared
    with other_process(path, "a") as got:
        assert got == [True]


def test_the_lock_file_has_the_databases_mode_and_owner_but_cannot_be_run(path):
    owner = (1, 2) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    Path(path).chmod(0o777)

    locks_for(path, User())

    made = Path(f"{path}-locks").stat()
    assert (made.st_mode & 0o777, made.st_uid, made.st_gid) == (0o666, *owner)


def test_a_lock_file_of_another_owner_is_used_as_it_is(path, monkeypatch):
    def refuse(*_arguments):
        raise PermissionError

    Path(path).chmod(0o701)
    monkeypatch.setattr(os, "fchmod", refuse)

    assert locks_for(path, User()).acquire("a", 0)
    assert Path(f"{path}-locks").stat().st_mode & 0o777 == 0o600


def test_a_link_in_place_of_the_lock_file_is_not_followed(path, tmp_path):
    (tmp_path / "test.db-locks").symlink_to(tmp_path / "other")

    with pytest.raises(OSError, match="symbolic link"):
        locks_for(path, User())


def test_lock_files_use_an_existing_folder_and_any_thread_may_release_one(path, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "fcntl", None)
    (tmp_path / "test.db-locks.d").mkdir()
    own = locks_for(path, User())

    assert own.acquire("a", 0)
    lock = own._system._held["a"]  # Kept, or the collector would release it.
    elsewhere(lambda: own.release("a"))

    assert not lock.is_locked

    with other_process(path, "a") as got:
        assert got == [True]


@pytest.fixture
def sqlite_url(tmp_path):
    return prepared_sqlite(tmp_path)


@pytest.fixture
def store(database_url):
    with closing(open_store(database_url)) as store:
        create(store, instance(1), instance(2))
        yield store


def test_an_unknown_instance_gives_no_lock(store):
    with store.transaction() as transaction:
        assert transaction.lock_instance(uuid(3)) is None


def test_locking_many_takes_the_free_ones_and_waits_for_none(store):
    def lock_both():
        with store.transaction(PATIENCE_SECONDS) as transaction:
            locked = transaction.lock_free_instances([uuid(1), uuid(2)])
            return sorted(encode(each.instance) for each in locked)  # A context may come still encoded.

    with store.transaction() as holder:
        holder.lock_free_instances([uuid(1)])
        assert elsewhere(lock_both) == [encode(instance(2))]

    assert lock_both() == [encode(instance(1)), encode(instance(2))]


def test_skipping_a_locked_instance_takes_no_wait_on_sqlite(sqlite_url, monkeypatch):
    waits = []
    with closing(open_store(sqlite_url)) as store, store.transaction() as transaction:
        monkeypatch.setattr(store.locks, "acquire", lambda name, seconds: waits.append(seconds))

        assert transaction.lock_instance(uuid(1), wait=False) is None
        assert transaction.lock_free_instances([uuid(1)]) == []

    assert waits == [0, 0]


def test_a_wait_that_runs_out_says_for_what_and_how_long(store):
    def refusal(lock):
        with pytest.raises(WorkflowInstanceBusyError) as busy, store.transaction(0.001) as transaction:
            lock(transaction)
        return busy.value.workflow_instance_uuid, str(busy.value)

    with store.transaction() as holder:
        holder.lock_instance(uuid(1))
        holder.lock_name("The till")
        for_instance = elsewhere(lambda: refusal(lambda each: each.lock_instance(uuid(1))))
        for_name = elsewhere(lambda: refusal(lambda each: each.lock_name("The till")))

    told = "is busy: another caller still held it after 0.001 s. Try again."
    assert (for_instance, for_name) == ((uuid(1), f"Instance {uuid(1)} {told}"), ("", f"The till {told}"))


@on_postgres
@pytest.mark.parametrize(("seconds", "limit"), [(0, "1ms"), (2.5, "2500ms"), (1e12, "2147483647ms")])
def test_postgres_waits_under_our_limit_and_then_has_the_applications_again(store, seconds, limit):
    show = "SELECT current_setting('lock_timeout')"
    with store.transaction(seconds) as transaction:
        transaction.query("SELECT set_config('lock_timeout', '7s', true)", ())

        assert (transaction._wait_for(show, (), seconds, "Nothing"), transaction.query(show, ())) == (
            [(limit,)],
            [("7s",)],
        )


@on_postgres
def test_of_two_that_wait_for_each_other_one_is_told_so(store):
    holding = []

    def lock_both(first, second):
        with store.transaction(PATIENCE_SECONDS) as transaction:
            transaction.query("SELECT set_config('deadlock_timeout', '20ms', true)", ())
            holding.append(transaction.lock_instance(uuid(first)))
            wait_until(lambda: len(holding) == 2)
            return transaction.lock_instance(uuid(second))

    outcomes = race(lambda: lock_both(1, 2), lambda: lock_both(2, 1))

    ((awaited, error),) = [
        (uuid(number), each)
        for number, each in zip((2, 1), outcomes, strict=True)
        if isinstance(each, Exception)
    ]
    assert error.workflow_instance_uuid == awaited
    assert str(error).startswith(
        f"Instance {awaited} is busy: its holder and this call were waiting for each"
    )
