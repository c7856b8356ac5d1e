"""Lists of instances: each filter gives what it should, in order, whatever the page size."""

import itertools

import pytest

from statedeck import InvalidArgumentError, WorkflowInstanceNotFoundError
from statedeck.operations.search import Search, find_instances, index_scans, resolve

WAITING = {
    "events": {"Go": {"targetState": "done"}, "Late": {"timeout": {"afterHours": 1}, "targetState": "done"}}
}


def workflow(name, done):
    return {"name": name, "initialState": "open", "states": {"open": WAITING, "done": done}}


@pytest.fixture
def runtime(database_url, open_runtime):
    runtime = open_runtime(database_url)
    for name in ("a", "ab", "b"):
        runtime.publish(workflow(name, {}))
    return runtime


@pytest.fixture(params=[1, 1000], ids=["common", "rare"])
def _either_plan(request, monkeypatch):
    monkeypatch.setattr(index_scans, "FEW_ROWS", request.param)


def all_pages(fetch):
    pages = [fetch(None)]
    while pages[-1].next_cursor:
        pages.append(fetch(pages[-1].next_cursor))
        assert pages[-1].instances
    return [instance.uuid for page in pages for instance in page.instances]


@pytest.mark.usefixtures("_either_plan")
def test_every_combination_of_filters_pages_through_exactly_its_matches(runtime):
    made = []
    for number in range(24):
        if number == 12:  # In this version "done" is not the end.
            runtime.publish(workflow("a", {"events": {"Reopen": {"targetState": "open"}}}))
        key = None if number % 7 == 6 else f"{'K%' if number % 4 else 'k_'}{(23 - number) // 3}"
        uuid = runtime.create_instance(("a", "ab", "b")[number % 3], key=key).uuid
        if number % 5 < 2:
            runtime.trigger_event(uuid, "Go")
        made.append(runtime.get_instance(uuid))

    places = [(None, None), ("a", None), ("a", 1), ("a", 2), ("ab", None), ("b", None)]
    for (name, version), state, status, q in itertools.product(
        places, (None, "open", "done"), (None, "active", "finished"), (None, "K", "K%3", "k_")
    ):
        matches = [
            each
            for each in made
            if name in (None, each.workflow_name)
            and version in (None, each.definition_version)
            and state in (None, each.current_state)
            and status
            in (
                None,
                "active" if each.current_state == "open" or each.definition_version == 2 else "finished",
            )
            and (each.key or "").startswith(q or "")
        ]
        expected = sorted(matches, key=lambda each: (each.key, each.workflow_name)) if q else matches[::-1]
        asked = (name, version, state, status, q)

        found = all_pages(
            lambda cursor, asked=asked: find_instances(runtime, Search(*asked, limit=2, cursor=cursor))
        )

        assert found == [each.uuid for each in expected], asked


def test_an_instance_started_between_pages_shifts_nothing(runtime):
    oldest, middle, _ = (runtime.create_instance("a").uuid for _ in range(3))
    cursor = find_instances(runtime, Search(limit=1)).next_cursor
    runtime.create_instance("a")

    assert [each.uuid for each in find_instances(runtime, Search(cursor=cursor)).instances] == [
        middle,
        oldest,
    ]


def test_a_uuid_finds_its_instance_within_the_filter(runtime):
    instance = runtime.create_instance("a")

    assert find_instances(runtime, Search("a", q=instance.uuid.upper())).instances == [instance]
    assert find_instances(runtime, Search("b", q=instance.uuid)).instances == []


def test_a_search_refuses_a_cursor_that_no_search_gave(runtime):
    with pytest.raises(InvalidArgumentError, match='"99" is not a cursor'):
        find_instances(runtime, Search(q="K", cursor="99"))


@pytest.mark.usefixtures("_either_plan")
def test_expiring_pages_by_deadline_even_when_the_last_one_shown_has_fired(runtime, clock):
    def find_expiring(runtime, workflow=None, cursor=None):
        return find_instances(runtime, Search(workflow, expires_from="2000-01-01", limit=2, cursor=cursor))

    made = []
    for name in "abaaba":
        clock.advance(minutes=-1)
        made.insert(0, runtime.create_instance(name).uuid)

    assert all_pages(lambda cursor: find_expiring(runtime, "a", cursor)) == [made[n] for n in (0, 2, 3, 5)]
    cursor = find_expiring(runtime).next_cursor
    runtime.trigger_event(made[1], "Go")
    assert [each.uuid for each in find_expiring(runtime, None, cursor).instances] == made[2:4]


def test_a_key_resolves_only_where_it_is_unambiguous(runtime):
    first, second = (runtime.create_instance(name, key="K") for name in "ab")

    assert (resolve(runtime, first.uuid), resolve(runtime, "K", "b")) == (first, second)
    with pytest.raises(InvalidArgumentError, match='used in "a", "b"'):
        resolve(runtime, "K")
    with pytest.raises(WorkflowInstanceNotFoundError):
        resolve(runtime, first.uuid, "b")


def test_a_status_filter_copes_with_the_largest_workflow(runtime, monkeypatch):
    monkeypatch.setattr(index_scans, "FEW_ROWS", 0)
    states = {str(n): {"events": {"Go": {"targetState": str((n + 1) % 2000)}}} for n in range(2000)}
    runtime.publish({"name": "long", "initialState": "0", "states": states})
    instance = runtime.create_instance("long", key="K")

    assert find_instances(runtime, Search(status="active", q="K")).instances == [instance]
