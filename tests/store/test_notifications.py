"""Word of a new job reaches workers on other connections, and costs nothing where it cannot."""

import os
import threading
import time
from contextlib import closing, contextmanager

import psycopg
import pytest

from statedeck.store import open_store, sqlite_notifications
from statedeck.store.notifications import Channel, Notifier
from tests.support.server import eventually

SESSIONS = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


@contextmanager
def listening(database):
    """Gives an event that each notification sets, once the subscription stands."""
    woken = threading.Event()
    with closing(open_store(database)) as store, store.notifier.listening(woken.set):
        assert woken.wait(20)
        woken.clear()
        yield woken


def is_heard(database, woken):
    with closing(open_store(database)) as sender:
        sender.identity()
        sender.notifier.notify()
        return woken.wait(20)


def test_another_store_hears_it_and_the_listener_ends_with_its_block(database_url):
    with listening(database_url) as woken:
        assert not woken.wait(0.05)
        assert is_heard(database_url, woken)

    eventually(lambda: all(thread.name != "statedeck-listener" for thread in threading.enumerate()))


def test_without_inotify_the_time_of_the_file_tells(sqlite_url, monkeypatch):
    monkeypatch.setattr(sqlite_notifications, "_Inotify", sqlite_notifications._ModifiedTime)

    with listening(sqlite_url) as woken:
        time.sleep(0.02)  # A file's time moves in ticks.
        assert is_heard(sqlite_url, woken)


def test_listening_takes_nothing_from_the_pool_of_an_application(postgres_url, given_as):
    database = given_as(postgres_url, pool_size=1, max_overflow=0)

    with listening(database) as woken:
        assert is_heard(database, woken)


def test_a_listener_that_was_cut_off_comes_back(postgres_url, monkeypatch):
    monkeypatch.setattr("statedeck.store.notifications._AFTER_FAILURE_SECONDS", 0.05)

    with listening(postgres_url) as woken:
        with psycopg.connect(postgres_url) as admin:
            admin.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM ({SESSIONS}) AS others")
        time.sleep(0.3)
        woken.clear()
        assert is_heard(postgres_url, woken)


def test_nobody_listens_through_a_pooler_but_a_notification_passes_it(postgres_url, behind_pooler):
    pooled = behind_pooler(postgres_url, pool_size=1)

    with closing(open_store(pooled)) as store:
        assert store.channel.listen() is None
        assert list(store.read("SELECT pg_listening_channels()")) == []
    with listening(postgres_url) as woken:
        assert is_heard(pooled, woken)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_of_fork_notifies_its_parent(database_url):
    woken = threading.Event()
    with closing(open_store(database_url)) as store, store.notifier.listening(woken.set):
        assert woken.wait(20)
        woken.clear()
        if (child := os.fork()) == 0:
            try:
                store.notifier.notify()
            finally:
                os._exit(0)
        os.waitpid(child, 0)

        assert woken.wait(20)


def test_a_burst_sends_one_notification(monkeypatch):
    class Counting(Channel):
        sent = 0
        listen = None

        def send(self):
            self.sent += 1

    monkeypatch.setattr("statedeck.store.notifications._QUIET_SECONDS", 60)
    notifier = Notifier(channel := Counting())
    for _ in range(100):
        notifier.notify()

    assert channel.sent == 1
