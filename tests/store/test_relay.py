"""The callers of a shared commit are woken one at a time, but never left asleep."""

from types import SimpleNamespace

import pytest

from statedeck.store import relay as relay_module
from statedeck.store.relay import PATIENCE_SECONDS, Relay


class Scene:
    def __init__(self):
        self.wall = self.cpu = 0.0
        self.woken = []
        self.relay = Relay()

    def commit(self, *names):
        self.woken.clear()
        self.relay.start(lambda name=name: self.woken.append(name) for name in names)

    def arrive_after(self, working=0.0001, idle=0.0):
        self.wall += working + idle
        self.cpu += working
        self.relay.pass_on()


@pytest.fixture
def scene(monkeypatch):
    scene = Scene()
    clocks = SimpleNamespace(monotonic=lambda: scene.wall, process_time=lambda: scene.cpu)
    monkeypatch.setattr(relay_module, "time", clocks)
    return scene


def test_each_arrival_wakes_one_sleeper_and_the_last_ends_the_relay(scene):
    scene.commit("a", "b")
    seen = []

    for _ in range(3):
        scene.arrive_after()
        seen.append(("".join(scene.woken), scene.relay.is_running()))

    assert seen == [("a", True), ("ab", True), ("ab", False)]


def test_a_commit_that_nobody_shared_starts_no_relay(scene):
    scene.commit()

    assert not scene.relay.is_running()


def test_everyone_is_woken_when_no_caller_comes_back(scene):
    scene.commit("a", "b")
    scene.wall += PATIENCE_SECONDS

    assert (scene.relay.is_running(), scene.woken) == (False, ["a", "b"])


def test_callers_that_wait_on_something_else_are_soon_no_longer_held_back(scene):
    held_back = 0

    for _ in range(1000):
        scene.commit("a", "b")
        held_back += not scene.woken
        scene.arrive_after(idle=0.001)
        assert scene.woken == ["a", "b"]

    assert 1 < held_back < 15
