"""Filters alone and together give exactly their matches, whichever index leads."""

import itertools
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from statedeck import InvalidArgumentError
from statedeck.operations.monitor.attention import cause_of
from statedeck.operations.search import (
    Search,
    count_matching,
    find_instances,
    finding,
    index,
    index_scans,
    iter_instances,
)
from tests.search.support import catch_up, found


@pytest.mark.parametrize("few_rows", [1, 1000], ids=["common", "rare"])
def test_any_three_filters_give_what_all_of_them_match(runtime, clock, monkeypatch, few_rows):
    monkeypatch.setattr(index_scans, "FEW_ROWS", few_rows)
    monkeypatch.setattr(index, "IDS_IN_A_SPAN", 4)
    start, made = clock.now(), []
    for number in range(30):
        clock.advance(minutes=-9 if number == 12 else 1)  # Ids and start times do not quite agree.
        key = f"{'AB'[number % 2]}{number:02}"
        made.append(runtime.create_instance("shop", metadata={"n": number % 3}, key=key).uuid)
        if number == 21:
            catch_up(runtime)
    for uuid, subject in zip(made, itertools.cycle(["skip", "pay", "crash", "skip", "decline"])):
        clock.advance(seconds=1)
        with suppress(RuntimeError):
            if subject != "skip":
                runtime.trigger_event(uuid, "Pay", subject)
    instances = [runtime.get_instance(uuid) for uuid in made]
    causes = {each.uuid: cause_of(runtime, each) for each in instances}

    def at(minutes):
        return start + timedelta(minutes=minutes)

    tests = [
        ({"state": "open"}, lambda each: each.current_state == "open"),
        ({"q": "A"}, lambda each: each.key.startswith("A")),
        ({"metadata": "n:1"}, lambda each: each.metadata["n"] == 1),
        ({"cause": "any"}, lambda each: causes[each.uuid]),
        ({"older_than": "10m"}, lambda each: clock.now() - each.last_transition_at >= timedelta(minutes=10)),
        (
            {"started_from": at(5).isoformat(), "started_until": at(17).isoformat()},
            lambda each: at(5) <= each.created_at < at(17),
        ),
        (
            {"expires_from": at(63).isoformat(), "expires_until": at(78).isoformat()},
            lambda each: each.expires_at and at(63) <= each.expires_at < at(78),
        ),
    ]
    for chosen in (each for size in (1, 2, 3) for each in itertools.combinations(tests, size)):
        filters = {name: value for some, _ in chosen for name, value in some.items()}
        expected = [each for each in reversed(instances) if all(test(each) for _, test in chosen)]
        if "q" in filters:
            expected.sort(key=lambda each: each.key)
        elif "expires_from" in filters:
            expected.sort(key=lambda each: (each.expires_at, each.uuid))

        assert expected or len(chosen) > 1
        assert found(runtime, **filters) == [each.key for each in expected], filters
    assert found(runtime, cause=causes[made[2]].id) == [each.key for each in instances[2::5]][::-1]


def test_a_date_is_a_whole_day_in_the_given_zone(runtime, clock):
    for key, day, hour in (("before", 28, 14), ("first", 28, 15), ("last", 29, 14), ("after", 29, 15)):
        clock.advance(seconds=(datetime(2030, 8, day, hour, tzinfo=UTC) - clock.now()).total_seconds())
        runtime.create_instance("shop", key=key)
    day = {"started_from": "2030-08-29", "started_until": "2030-08-29"}

    assert found(runtime, **day, zone="Asia/Tokyo") == ["last", "first"]
    assert found(runtime, **day, zone="asia/tokyo") == ["last", "first"]
    assert found(runtime, **day) == ["after", "last"]


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"workflow": "shop", "state": "payed"}, 'no state "payed". Did you mean "paid"'),
        ({"metadata": "customerId=42"}, '"customerId=42" is not a key and a value'),
        ({"q": "customerId:"}, '"customerId:" is not a key and a value'),
        ({"q": "city:New York"}, '"York" is not a key and a value'),
        ({"metadata": 'city:"New'}, "is not a key and a value"),
        ({"metadata": r'a:"\ud800"'}, "is not a key and a value"),
        ({"metadata": "a:1 " * 11}, "limit of 10 terms"),
        ({"metadata": "a:" + "1" * 2000}, "limit of 2,000 characters"),
        ({"older_than": "3"}, 'Older than: "3" is not a length of time'),
        ({"older_than": "999999999999999w"}, "within 100 years"),
        ({"started_from": "29/08/2030"}, 'Started from: "29/08/2030" is not a date'),
        ({"expires_until": "2030-02-30"}, 'Expires until: "2030-02-30" is not a date'),
        (
            {"started_from": "2030-02-02", "started_until": "2030-02-01"},
            'Started until: "2030-02-01" is not after',
        ),
        ({"zone": "Tokyo"}, '"Tokyo" is not a time zone. Did you mean "Asia/Tokyo"'),
        ({"started_from": "2027-08-29+09:00"}, "is not a date"),
        ({"cause": "timeouts"}, '"timeouts" is not a cause'),
    ],
)
def test_a_mistyped_filter_is_named(runtime, filters, message):
    for ask in (find_instances, iter_instances, lambda *both: count_matching(*both, 5)):
        with pytest.raises(InvalidArgumentError, match=message):
            ask(runtime, Search(**filters))


def test_a_count_stops_at_its_cap(runtime):
    for _ in range(5):
        runtime.create_instance("shop")

    assert [count_matching(runtime, Search(limit=1), most) for most in (0, 3, 5, 9)] == [0, 3, 5, 5]


def test_a_stream_gives_each_match_once_and_none_that_has_left(runtime, monkeypatch):
    monkeypatch.setattr(finding, "_ROWS_AT_ONCE", 1)
    oldest, middle, newest = (runtime.create_instance("shop", key=key).uuid for key in "abc")
    stream = iter_instances(runtime, Search(state="open"))

    assert next(stream).uuid == newest
    runtime.trigger_event(middle, "Pay")
    runtime.create_instance("shop")
    assert [each.uuid for each in stream] == [oldest]


def test_a_cursor_of_another_order_is_refused(runtime):
    for key in ("K1", "K2"):
        runtime.create_instance("shop", key=key)
    searches = [{}, {"q": "K"}, {"expires_from": "2030-01-01"}]

    for one, other in itertools.permutations(searches, 2):
        cursor = find_instances(runtime, Search(limit=1, **one)).next_cursor
        with pytest.raises(InvalidArgumentError, match="is not a cursor"):
            find_instances(runtime, Search(cursor=cursor, **other))
