"""The parent link and the join state, in the keys that release 0.1.0 stored them under."""

import pytest

from statedeck.records import TimeoutRetry
from statedeck.store.durable import Internals, JoinState, ParentLink, Wait, decode_internals

RETRY = '{"attempts":2,"lastError":"Down","retryAt":null,"parkedAt":null}'


@pytest.mark.parametrize(
    ("stored", "internals"),
    [
        ('{"execution":"e"}', Internals("e")),
        (
            '{"execution":"e","parent":"p","parentRound":3,"generation":2,"hasEnded":true}',
            Internals("e", parent_link=ParentLink("p", 3, 2, has_ended=True)),
        ),
        ('{"round":4,"idleJoins":1}', Internals(join_state=JoinState(4, idle_joins=1))),
        ('{"round":1,"isJoinSpent":true}', Internals(join_state=JoinState(1, waits=(Wait(None, 1, True),)))),
        (
            f'{{"joinRetry":{RETRY},"joinRefusedAt":0}}',
            Internals(
                join_state=JoinState(waits=(Wait(None, 0, False, TimeoutRetry(2, "Down", None, None), 0),))
            ),
        ),
    ],
)
def test_what_the_first_release_stored_is_read(stored, internals):
    assert decode_internals(stored) == internals
