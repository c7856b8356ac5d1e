import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from statedeck import DefinitionConflictError, InvalidArgumentError, WorkflowDefinitionError, limits
from statedeck.definition import read_text
from statedeck.design import edits
from statedeck.diagram import View
from statedeck.formats import to_json, to_yaml
from statedeck.operations.authoring import publishing
from statedeck.operations.authoring.draft_records import DraftConflictError, DraftNotFoundError
from statedeck.operations.authoring.exports import export
from tests.design.documents import any_edit, claim
from tests.support.principals import admin


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), st.sampled_from([to_json, to_yaml, json.dumps]))
def test_any_edits_followed_by_undo_give_the_original(runtime, drafts, data, write):
    draft = drafts.create(write(claim()), [], admin("ada"))
    texts = [draft.text]
    for _ in range(4):
        try:
            draft, _ = publishing.edit_draft(
                runtime, draft, data.draw(any_edit(draft.source.data)), admin("ada")
            )
        except InvalidArgumentError:
            assert drafts.get(draft.id) == draft
        if draft.text != texts[-1]:
            texts.append(draft.text)

    for text in reversed(texts[:-1]):
        draft = drafts.undo(draft, admin("ada"))
        assert draft.text == text
    assert draft.undo is None
    for text in texts[1:]:
        draft = drafts.redo(draft, admin("ada"))
        assert draft.text == text


def test_opening_a_workflow_stores_nothing_and_drops_the_version_number(runtime, drafts):
    runtime.publish(claim() | {"version": 4})

    draft = drafts.of_workflow("claim", "ada")

    assert (draft.base_version, draft.source.data, drafts.all()) == (4, claim(), [])


def test_broken_text_is_kept_exactly_beside_the_last_that_could_be_drawn(drafts):
    draft = drafts.save(
        drafts.of_workflow("w", "ada"), '{"name": "w", "states": {"drawn": {}}}', admin("ada")
    )
    for text in ("{\x00 é\r\n", ""):
        draft = drafts.save(draft, text, admin("ada"), continues=True)

        assert drafts.of_workflow("w", "ada").text == text
        assert list(drafts.last_drawable(draft).data["states"]) == ["drawn"]


def test_quick_typing_is_one_step_and_a_pause_starts_another(drafts, clock):
    draft = drafts.of_workflow("w", "ada")
    for text, pause in (("a", 4), ("ab", 4), ("abc", 4), ("abcd", 0)):
        draft = drafts.save(draft, text, admin("ada"), continues=True)
        clock.advance(seconds=pause)

    draft = drafts.undo(draft, admin("ada"))
    assert draft.text == "abc"
    assert drafts.undo(draft, admin("ada")).source.data["initialState"] == "start"


def test_a_change_after_an_undo_ends_the_redo(drafts):
    draft = drafts.save(drafts.of_workflow("w", "ada"), "first", admin("ada"))

    draft = drafts.save(drafts.undo(draft, admin("ada")), "second", admin("ada"))

    assert (draft.text, draft.redo) == ("second", None)


def test_of_saves_that_race_on_one_revision_one_wins_and_the_rest_are_told(drafts):
    opened, together = drafts.of_workflow("w", "ada"), threading.Barrier(4)

    def save(text):
        together.wait()
        try:
            return drafts.save(opened, text, admin("ada")).text
        except DraftConflictError as error:
            return str(error)

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(save, "abcd"))

    assert sorted(outcomes, key=len) == [
        drafts.get(opened.id).text,
        *["ada changed this draft after you last saw it, so your change was not saved."] * 3,
    ]


def test_a_draft_that_was_renamed_frees_its_old_name(runtime, drafts):
    renamed, _ = publishing.edit_draft(
        runtime, drafts.of_workflow("old", "ada"), edits.Set(("name",), "new"), admin("ada")
    )

    assert drafts.of_workflow("new", "ada").id == renamed.id != drafts.of_workflow("old", "ada").id


def test_text_past_the_limit_is_refused_and_the_draft_stays(drafts):
    draft = drafts.save(drafts.of_workflow("w", "ada"), "kept", admin("ada"))

    with pytest.raises(InvalidArgumentError, match="limit of 2 MB"):
        drafts.save(draft, "x" * (limits.DEFINITION_BYTES + 1), admin("ada"))

    assert drafts.get(draft.id) == draft


def test_a_key_given_twice_must_be_fixed_before_a_visual_edit_drops_one(runtime, drafts):
    draft = drafts.save(drafts.of_workflow("w", "ada"), '{"states": {"a": {}, "a": {}}}', admin("ada"))

    with pytest.raises(InvalidArgumentError, match="given twice"):
        publishing.edit_draft(runtime, draft, edits.AddState(), admin("ada"))


def test_publishing_records_who_and_why_and_removes_the_draft(runtime, drafts):
    draft = drafts.create(to_yaml(claim()), [], admin("grace"))

    publishing.publish_draft(runtime, draft, 0, "First", admin("grace"))

    (version,) = runtime.list_definition_versions("claim")
    assert (version.registered_by, version.note) == ("grace", "First")
    with pytest.raises(DraftNotFoundError):
        drafts.save(draft, "from a tab left open", admin("ada"))


@pytest.mark.parametrize(
    ("change", "reviewed", "refusal", "cause"),
    [
        (("example.ship", "mine"), 1, WorkflowDefinitionError, 'No command named "mine"'),
        (("An insurance", "A"), 0, DefinitionConflictError, "Version 1 was published meanwhile"),
        (
            ('"description": "An insurance claim"', '"version": 1'),
            1,
            DefinitionConflictError,
            "calls itself version 1",
        ),
    ],
)
def test_a_refused_publish_keeps_the_draft(runtime, drafts, change, reviewed, refusal, cause):
    runtime.publish(claim())
    draft = drafts.create(json.dumps(claim()).replace(*change), [], admin("ada"))

    with pytest.raises(refusal, match=cause):
        publishing.publish_draft(runtime, draft, reviewed, None, admin("ada"))

    assert drafts.get(draft.id) == draft
    assert runtime.get_definition("claim").version == 1


def test_the_same_text_is_judged_again_once_its_command_is_registered(runtime, drafts):
    states = {"a": {"events": {"Go": {"commands": [{"name": "late"}]}}}}
    draft = drafts.create(to_json({"name": "w", "initialState": "a", "states": states}), [], admin("ada"))
    assert [each.code for each in publishing.inspect_draft(runtime, draft).result.errors] == [
        "unknown-handler"
    ]

    runtime.command("late")(lambda subject, ctx: None)

    assert publishing.inspect_draft(runtime, draft).result.valid


def test_a_workflow_that_indenting_would_take_over_the_limit_can_be_edited_and_exported(runtime, drafts):
    states = {"a": {"metadata": {"numbers": list(range(200_000))}}}
    published = runtime.publish({"name": "w", "initialState": "a", "states": states}).definition

    draft, _ = publishing.edit_draft(
        runtime, drafts.of_workflow("w", "ada"), edits.AddState("b"), admin("ada")
    )

    assert draft.source.data["states"] == states | {"b": {}}
    assert read_text(export(published, "json", View())).data["states"] == states
