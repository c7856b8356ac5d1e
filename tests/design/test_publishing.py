"""What publishing keeps besides the rules: comments, and the order that people see."""

import pytest

from statedeck.definition import read_text
from statedeck.design import apply_edit, edits
from statedeck.diagram import View
from statedeck.operations.authoring import publishing
from statedeck.operations.authoring.exports import export
from tests.design.documents import claim
from tests.support.principals import admin

COMMENTED = """\
# Owned by billing
name: w
initialState: a
states:
  a: {}  # For now
"""
ASSESS = ("states", "open", "events", "Assess")


def publish(runtime, draft):
    return publishing.publish_draft(runtime, draft, None, None, admin("ada"))


def comments_in_export(runtime, version=None):
    text = export(runtime.get_definition("w", version), "yaml", View()).decode()
    assert read_text(text).data == runtime.get_definition("w", version).to_dict()
    return [line.partition("# ")[2] for line in text.splitlines() if "#" in line]


def test_the_next_draft_the_export_and_a_restored_version_have_the_comments(
    runtime, drafts, open_runtime, database_url, tmp_path
):
    (tmp_path / "w.yaml").write_text(COMMENTED)
    runtime.publish(tmp_path / "w.yaml")
    draft = drafts.of_workflow("w", "ada")
    assert draft.text == COMMENTED

    publish(runtime, drafts.save(draft, COMMENTED.replace("{}  # For now", "{description: A}"), admin("ada")))
    publishing.restore_version(runtime, "w", 1, None, admin("ada"))

    restarted, both = open_runtime(database_url), ["Owned by billing", "For now"]
    assert [comments_in_export(restarted, number) for number in (1, 2, 3)] == [both, both[:1], both]
    assert drafts.of_workflow("w", "ada").text == COMMENTED


def test_comments_outlast_any_number_of_edits_in_json(runtime, drafts, monkeypatch):
    monkeypatch.setattr("statedeck.operations.authoring.draft_steps._MOST_STEPS", 2)
    draft = publishing.change_syntax(
        runtime, drafts.create(COMMENTED, [], admin("ada")), "json", admin("ada")
    )
    for name in "bcde":
        draft, _ = publishing.edit_draft(runtime, draft, edits.AddState(name), admin("ada"))

    assert (
        "# For now"
        in publishing.change_syntax(runtime, drafts.copy(draft, admin("ada")), "yaml", admin("ada")).text
    )
    publish(runtime, draft)
    assert comments_in_export(runtime) == ["Owned by billing", "For now"]


def test_a_draft_that_changes_only_a_comment_is_published_and_an_unchanged_one_is_not(runtime, drafts):
    runtime.publish(read_text(COMMENTED))

    def publish_text(text):
        return publish(runtime, drafts.save(drafts.of_workflow("w", "ada"), text, admin("ada"))).created

    assert not publish_text(COMMENTED.replace("name: w", "name: 'w'"))
    assert publish_text(COMMENTED.replace("For now", "For good"))
    assert comments_in_export(runtime) == ["Owned by billing", "For good"]


def test_a_comment_on_the_version_number_goes_with_it_and_is_no_change(runtime, drafts):
    runtime.publish(read_text(f"{COMMENTED}version: 4  # Agreed in May\n"))

    assert not publish(runtime, drafts.of_workflow("w", "ada")).created


def test_a_draft_with_no_comments_that_is_published_in_json_stays_in_json(runtime, drafts):
    draft = drafts.create("name: w\ninitialState: a\nstates: {a: {}}", [], admin("ada"))

    publish(runtime, publishing.change_syntax(runtime, draft, "json", admin("ada")))

    assert drafts.of_workflow("w", "ada").text.startswith("{")


def test_a_merge_keeps_the_comments_of_both(runtime, drafts):
    runtime.publish(read_text(COMMENTED))
    mine = drafts.save(drafts.of_workflow("w", "ada"), COMMENTED.replace("billing", "sales"), admin("ada"))
    runtime.publish(read_text(f"{COMMENTED}  b: {{}}  # Theirs\n"))

    publish(runtime, mine)

    assert comments_in_export(runtime) == ["Owned by sales", "For now", "Theirs"]


@pytest.mark.parametrize("by_draft", [True, False], ids=["draft", "document"])
@pytest.mark.parametrize(
    ("moved", "is_seen"),
    [
        (("states", "open"), True),
        (ASSESS, True),
        ((*ASSESS, "input", "properties", "amount"), True),
        ((*ASSESS, "guard"), False),
    ],
)
def test_an_order_that_people_see_is_a_new_version_with_the_same_hash(
    runtime, drafts, by_draft, moved, is_seen
):
    first, reorder = runtime.publish(claim()).definition, edits.Reorder(moved, 1)

    if by_draft:
        draft, _ = publishing.edit_draft(runtime, drafts.of_workflow("claim", "ada"), reorder, admin("ada"))
        definition, created = publish(runtime, draft)
    else:
        definition, created = runtime.publish(apply_edit(claim(), reorder).document)

    assert (created, definition.version) == (is_seen, 1 + is_seen)
    assert definition.content_hash == first.content_hash
