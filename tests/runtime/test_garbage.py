"""An event frees what it made as it ends. Collecting cycles instead costs a tenth of its time."""

import gc
import weakref
from contextlib import closing

from statedeck import Runtime
from statedeck.runtime.effects import running_effects

GO = {
    "guard": {"name": "small", "when": "subject.n < 5"},
    "commands": [{"name": "keep", "set": {"n": "subject.n"}}, {"name": "watch"}],
    "targetState": "done",
}
ORDER = {"name": "order", "initialState": "new", "states": {"new": {"events": {"Go": GO}}, "done": {}}}


def test_an_event_is_freed_without_the_collector(database_url):
    with closing(Runtime(database_url)) as runtime:
        watched = []
        runtime.command("watch")(lambda _subject, _ctx: watched.append(weakref.ref(running_effects())))
        runtime.register(ORDER)
        uuid = runtime.create_instance("order").uuid

        gc.disable()
        try:
            runtime.trigger_event(uuid, "Go", subject={"n": 1})
            assert [each() for each in watched] == [None]
        finally:
            gc.enable()
