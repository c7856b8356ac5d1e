"""A YAML comment stays with what it was written about, whatever the designer does to the document."""

import re

import pytest

from statedeck.definition import read_text
from statedeck.design import apply_edit, edits
from statedeck.formats import merge_yaml, rewrite_yaml, to_json

TEXT = """\
# file
name: refund # name
initialState: open
states:
  # above open
  open: # open
    # above events
    events:
      # above Pay
      Pay: # Pay
        targetState: paid # target
        guard:
          name: small
          when: subject.amount < 5 # when
        input:
          type: object
          properties:
            amount: {type: number} # amount
            note: {type: string} # note
        commands:
          # above charge
          - name: charge
            http:
              url: https://pay.example.com # url
          - name: notify # notify
      # Drop: {targetState: paid}
  paid:
    events: {Close: {targetState: closed}} # one line
  # above closed
  closed: {}
# end
"""
PAY = ("states", "open", "events", "Pay")
EDITS = [
    edits.MoveEvent(PAY, "paid"),
    edits.MoveEvent(PAY, "closed"),
    edits.MoveEvent(PAY, ""),
    edits.MoveEvent(("states", "paid", "events", "Close"), "open"),
    edits.Rename(("states", "open"), "new"),
    edits.Rename(PAY, "Settle"),
    edits.Rename((*PAY, "input", "properties", "amount"), "total"),
    edits.Reorder((*PAY, "commands", 0), 1),
    edits.Reorder((*PAY, "input", "properties", "note"), -1),
    edits.Duplicate(PAY),
    edits.Duplicate(("states", "open")),
    edits.Write((*PAY, "commands", 0, "name"), "take"),
    edits.SetGuard((*PAY, "guard"), when="true"),
    edits.AddBranch(PAY, "true", "elsewhere"),
    edits.AddEvent("paid", "Reopen", "open"),
    edits.RequireField((*PAY, "input", "properties", "note"), True),
]


def edited(text, *changes):
    document = read_text(text).data
    for change in changes:
        document = apply_edit(document, change).document
    rewritten = rewrite_yaml(text, document)
    assert read_text(rewritten).data == document
    return rewritten


def comments(text):
    return sorted(re.findall("#.*", text))


@pytest.mark.parametrize("change", EDITS, ids=repr)
def test_an_edit_that_removes_nothing_keeps_every_comment_once(change):
    assert comments(edited(TEXT, change)) == comments(TEXT)


def test_a_moved_event_has_its_comments_beside_the_same_values():
    moved = edited(TEXT, edits.MoveEvent(PAY, "paid")).partition("  paid:\n")[2]

    assert "      # above Pay\n      Pay: # Pay\n        targetState: paid # target\n" in moved


def test_comments_follow_many_edits_made_while_the_draft_was_json():
    settle = ("states", "done", "events", "Pay")

    text = edited(
        TEXT,
        edits.MoveEvent(PAY, "paid"),
        edits.AddEvent("open", "Other", "paid"),
        edits.DeleteState("closed"),
        edits.Rename(("states", "paid"), "done"),
        edits.Remove((*settle, "commands", 1)),
        edits.Write((*settle, "commands", 0, "name"), "take"),
        edits.Rename((*settle, "input", "properties", "note"), "reason"),
        edits.RemoveField((*settle, "input", "properties", "amount")),
    )

    for kept in ("Pay: # Pay", "Other:\n", "# above charge\n          - name: take\n", "string} # note"):
        assert kept in text
    assert not {"# amount", "# notify"} & set(comments(text))


def test_what_is_commented_out_at_the_end_of_a_block_stays_in_that_block():
    text = edited(TEXT, edits.DeleteState("paid"))

    assert "# notify\n      # Drop: {targetState: paid}\n  # above closed\n" in text


def test_a_comment_on_a_merge_key_outlives_its_expansion():
    text = "states:\n  a: &usual {description: Waits}\n  b:\n    # as a\n    <<: *usual # merged\n  c: {}\n"

    assert comments(edited(text, edits.AddState("d"))) == comments(text)


def test_a_comment_that_ends_a_block_never_joins_a_text_of_several_lines():
    text = "states:\n  a:\n    description: One\n      # More to come\n  b: {}\n"

    assert "# More to come" in edited(text, edits.Write(("states", "a", "description"), "One\nTwo"))


def test_a_merge_has_the_comments_that_either_side_added_changed_or_removed():
    mine = edited(TEXT.replace("# name", "# my name").replace(" # url", ""), edits.MoveEvent(PAY, "closed"))
    theirs = TEXT.replace("# name", "# their name").replace("# when", "# their when")
    theirs = theirs.replace("# end", "  lost: {} # their state\n# end")
    merged = apply_edit(read_text(mine).data, edits.AddState("lost")).document

    text = merge_yaml(TEXT, mine, theirs, merged)

    assert read_text(text).data == merged
    assert set(comments(text)) - set(comments(TEXT)) == {"# my name", "# their when", "# their state"}
    assert set(comments(TEXT)) - set(comments(text)) == {"# name", "# when", "# url"}


def test_a_side_that_went_over_to_json_removes_no_comment_from_a_merge():
    document = read_text(TEXT).data

    assert comments(merge_yaml(TEXT, to_json(document), TEXT, document)) == comments(TEXT)
