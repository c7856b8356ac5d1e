"""Owners, copies, endings and merges of drafts, through the operations and the API."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from statedeck.design import edits
from statedeck.operations.access.accounts import Accounts
from statedeck.operations.authoring import publishing, scenarios
from statedeck.operations.authoring.draft_merging import MergeConflictError, carry_over, merge_current_version
from statedeck.operations.authoring.draft_records import DraftEndedError, DraftOwnedError
from statedeck.operations.querying.database import sql_store
from statedeck.store import schema
from statedeck_web import create_app
from tests.design.documents import claim
from tests.support.principals import ADMIN, admin


@pytest.fixture(autouse=True)
def _published(runtime):
    runtime.publish(claim())


@pytest.fixture
def edited(runtime, drafts):
    def edited(owner, *changes):
        draft = drafts.of_workflow("claim", owner)
        for change in changes:
            draft, _ = publishing.edit_draft(runtime, draft, change, admin(owner))
        return draft

    return edited


@pytest.fixture
def api_of(runtime):
    app = create_app(runtime)

    def api_of(name):
        client = app.test_client()
        client.environ_base["HTTP_AUTHORIZATION"] = (
            f"Bearer {Accounts(runtime).create_token(name, 'author', principal=ADMIN)}"
        )
        return client

    return api_of


def described(text):
    return edits.Set(("description",), text)


def publish(runtime, draft):
    return publishing.publish_draft(runtime, draft, None, None, admin(draft.owner)).definition


def test_only_its_owner_changes_a_draft_and_a_former_owner_is_told_who_took_it(drafts, edited):
    draft = edited("ada", edits.AddState("hers"))
    assert "hers" not in drafts.of_workflow("claim", "grace").text
    with pytest.raises(DraftOwnedError, match="belongs to ada"):
        drafts.undo(draft, admin("grace"))

    taken = drafts.take_over(draft, admin("grace"))

    with pytest.raises(DraftOwnedError, match="grace took this draft over"):
        drafts.save(draft, "too late", admin("ada"))
    assert drafts.of_workflow("claim", "grace") == taken
    assert drafts.of_workflow("claim", "ada").id != taken.id


def test_a_discarded_draft_can_be_copied_with_its_scenarios_for_a_week(runtime, drafts, clock):
    draft = drafts.create(json.dumps(claim() | {"name": "new"}), [], admin("ada"))
    scenarios.save_scenario(runtime, draft, "Cancels", {"steps": [{"send": "Cancel"}]}, admin("ada"))
    drafts.discard(drafts.take_over(draft, admin("grace")), admin("grace"))

    with pytest.raises(DraftEndedError, match="grace discarded this draft"):
        drafts.get(draft.id)
    assert [each.id for each in drafts.listed_for("ada")] == [draft.id]
    assert drafts.listed_for("grace") == drafts.all() == []
    copy = drafts.copy(drafts.find(draft.id), admin("ada"))
    assert (copy.text, len(scenarios.saved_scenarios(runtime, copy))) == (draft.text, 1)

    clock.advance(days=7)
    drafts.discard(copy, admin("ada"))
    assert drafts.find(draft.id) is None
    assert scenarios.saved_scenarios(runtime, draft) == []


def test_publishing_keeps_what_was_published_meanwhile(runtime, edited):
    mine = edited("ada", edits.AddEvent("closed", "Reopen", "open"))
    publish(runtime, edited("grace", edits.Rename(("states", "open"), "new")))

    definition = publish(runtime, mine)

    assert (definition.version, definition.initial) == (3, ("new",))
    assert definition.to_dict()["states"]["closed"] == {"events": {"Reopen": {"targetState": "new"}}}


def test_drafts_that_are_published_at_once_each_keep_the_others_changes(runtime, edited):
    ready, together = [edited(owner, edits.AddState(owner)) for owner in "abcd"], threading.Barrier(4)

    def publish_with_the_others(draft):
        together.wait()
        return publish(runtime, draft).version

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(publish_with_the_others, ready)) == [2, 3, 4, 5]
    assert set(runtime.get_definition("claim").states) == {*claim()["states"], *"abcd"}


def test_undoing_a_merge_does_not_make_publishing_take_back_the_other_version(runtime, drafts, edited):
    mine = edited("ada", edits.AddState("hers"))
    publish(runtime, edited("grace", described("By grace")))
    merged = merge_current_version(runtime, mine, admin("ada"))

    undone = drafts.undo(merged, admin("ada"))

    assert (merged.base_version, undone.base_version, undone.text) == (2, 1, mine.text)
    assert publish(runtime, undone).description == "By grace"


def test_a_draft_that_has_another_name_for_a_moment_still_builds_on_its_version(runtime, drafts, edited):
    edited("ada", edits.Set(("name",), "clai"))
    publish(runtime, edited("grace", described("By grace")))
    away = drafts.of_workflow("clai", "ada")

    back, _ = publishing.edit_draft(runtime, away, edits.Set(("name",), "claim"), admin("ada"))

    assert publish(runtime, back).description == "By grace"


def test_an_import_replaces_the_version_it_found_and_merges_with_a_later_one(runtime, drafts, edited):
    publish(runtime, edited("grace", edits.AddState("before the import")))
    imported = drafts.create(json.dumps(claim()), [], admin("ada"))
    publish(runtime, edited("grace", edits.AddState("after the import")))

    assert list(publish(runtime, imported).states) == [*claim()["states"], "after the import"]


def test_two_first_versions_of_one_name_are_merged(runtime, drafts):
    blanks = {owner: drafts.of_workflow("new", owner) for owner in ("ada", "grace")}

    for owner, blank in blanks.items():
        definition = publish(
            runtime, publishing.edit_draft(runtime, blank, edits.AddState(owner), admin(owner))[0]
        )

    assert list(definition.states) == ["start", "ada", "grace"]


def test_a_change_to_a_text_that_is_no_longer_kept_is_never_applied_unseen(drafts, edited):
    seen = edited("ada", edits.AddState("undone"))
    drafts.undo(seen, admin("ada"))
    draft = edited("ada", edits.AddState("instead"))

    assert drafts.as_of(draft, seen.revision) is None
    with pytest.raises(MergeConflictError, match='"undone", "instead"'):
        carry_over(None, seen.text, draft)


def test_text_that_cannot_be_read_is_chosen_whole(edited):
    seen = edited("ada", described("Seen"))
    draft = edited("ada", described("Later"))

    with pytest.raises(MergeConflictError):
        carry_over(seen, "{broken", draft)
    assert [carry_over(seen, "{broken", draft, [side]) for side in ("mine", "theirs")] == [
        "{broken",
        draft.text,
    ]


def test_a_draft_of_the_first_release_is_its_last_editors_and_merges(runtime, drafts, edited):
    record = {"id": "old", "revision": "ab12", "name": "claim", "baseVersion": 1, "baseName": "claim"}
    record |= {"position": 1, "updatedAt": "2030-01-04T00:00:00Z", "updatedBy": "ada"}
    texts = [json.dumps(claim()), json.dumps(claim() | {"versionPolicy": "latest"})]
    with sql_store(runtime).writing() as connection:
        row = {"id": "old", "name": "claim", "updated_at": 1, "record": json.dumps(record)}
        connection.execute(schema.drafts.insert(), row)
        for position, text in enumerate(texts):
            step = {"draft_id": "old", "position": position, "label": "typing", "text": json.dumps(text)}
            connection.execute(schema.draft_steps.insert(), step | {"is_drawable": True, "created_at": 1})
    publish(runtime, edited("grace", described("By grace")))

    draft = drafts.of_workflow("claim", "ada")

    assert (draft.id, draft.text, draft.last_step.author) == ("old", texts[1], None)
    undone = drafts.undo(draft, admin("ada"))
    assert undone.text == texts[0]
    definition = publish(runtime, drafts.redo(undone, admin("ada")))
    assert (definition.description, definition.version_policy) == ("By grace", "latest")


def test_conflicts_are_listed_and_settled_over_the_api(runtime, edited, api_of):
    lapse = ("states", "open", "events", "Lapse")
    mine = edited("ada", described("Mine"), edits.Remove(lapse))
    publish(runtime, edited("grace", described("Theirs"), edits.Set((*lapse, "timeout", "afterDays"), 3)))
    api, url, at = api_of("ci"), f"/api/drafts/{mine.id}", {"revision": mine.revision}

    refused = api.post(f"{url}/publish", json=at)

    assert refused.status_code == 409 and "grace published version 2" in refused.json["message"]
    theirs = {"timeout": {"afterDays": 3}, "targetState": "closed"}
    assert api.get(f"{url}/merge").json == {
        "version": 2,
        "conflicts": [
            {"path": "description", "subject": "value", "mine": "Mine", "theirs": "Theirs"},
            {"path": "states.open.events.Lapse", "subject": "value", "theirs": theirs},
        ],
    }
    choices = at | {"choices": ["theirs", "mine"]}
    assert api.post(f"{url}/merge", json=at | {"choices": ["mine"]}).status_code == 400
    assert api.post(f"{url}/merge", json=choices | {"version": 1}).status_code == 409
    merged = api.post(f"{url}/merge", json=choices | {"version": 2}).json
    assert api.post(f"{url}/publish", json={"revision": merged["revision"]}).json["version"] == 3
    definition = runtime.get_definition("claim")
    assert (definition.description, definition.states["open"].timeout_events) == ("Theirs", ())
    gone = api.get(url)
    assert gone.status_code == 404 and "token:ci published this draft as v3" in gone.json["message"]
    assert api.post(f"{url}/copy").json["baseVersion"] == 3


def test_a_program_that_changes_anothers_draft_takes_it_over_unless_the_change_fails(drafts, edited, api_of):
    draft, api = edited("ada", described("Hers")), api_of("ci")
    url, at = f"/api/drafts/{draft.id}", {"revision": draft.revision}

    assert api.post(f"{url}/edits", json=at | {"edit": {"op": "deleteState", "name": "?"}}).status_code == 400
    assert api.post(f"{url}/take-over", json={"revision": "old"}).status_code == 409
    assert api.post(f"{url}/copy").json["owner"] == "token:ci"
    assert api.get(url).json["owner"] == "ada"

    assert api.put(url, json=at | {"text": "name: claim"}).json["owner"] == "token:ci"
    assert drafts.get(draft.id).taken_from("ada").by == "token:ci"
