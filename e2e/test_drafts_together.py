"""Two people, or two tabs, on one draft: nobody's work goes unseen, and nothing typed is lost."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from e2e.batching import check_usable
from e2e.pages import Designer, download, drawn_states, node
from statedeck import Runtime
from statedeck.definition import read_text
from statedeck.operations.access.accounts import Accounts
from tests.support.principals import ADMIN

PASSWORD = "correct horse"
REFUND = """\
# Owned by billing
name: refund
initialState: review
states:
  review:
    events:
      Decide:
        branches:
          - guard: {name: small, when: context.amount < 10}
            targetState: paid
          - guard: {name: large, when: context.amount > 900}
            targetState: escalated
        targetState: rejected
  paid: {}  # The money has left
  escalated: {}
  rejected: {}
"""


@pytest.fixture
def server(open_server, tmp_path, expected_errors):
    expected_errors.append("409")
    url = f"sqlite:///{tmp_path}/together.db"
    with closing(Runtime(url)) as runtime:
        runtime.publish(read_text(REFUND))
        for name in ("ada", "grace"):
            Accounts(runtime).add_user(name, PASSWORD, "author", principal=ADMIN)
    return open_server("--db", url, "--no-worker")


def edit_as(name, page, server):
    page.goto(f"{server.url}/workflows/refund/design")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    node(page, "review").wait_for()
    return Designer(page)


@pytest.fixture
def ada(page, server):
    return edit_as("ada", page, server)


@pytest.fixture
def grace(new_context, server):
    errors, context = [], new_context()
    context.on("weberror", lambda failure: errors.append(str(failure.error)))
    yield edit_as("grace", context.new_page(), server)
    context.close()
    assert errors == []


def visit(designer, url):
    designer.page.goto(url)
    return designer


def another_tab(designer):
    return visit(Designer(designer.page.context.new_page()), designer.page.url)


def add_state(designer, name):
    designer.press("Add state")
    designer.type_name(name)


def type_description(designer, text):
    designer.field("Description").fill(text)
    designer.field("Description").blur()
    designer.settle()


def describe(designer, state, text):
    designer.select(state)
    type_description(designer, text)


def answer_questions(designer, *, agree=True):
    questions = []

    def answer(dialog):
        questions.append(dialog.message)
        dialog.accept() if agree else dialog.dismiss()

    designer.page.on("dialog", answer)
    return questions


def hold_back(designer, action):
    """The next such request waits in the list until it is continued."""
    held = []
    designer.page.route(f"**/drafts/*/{action}*", lambda route: held.append(route), times=1)
    return held


def return_to(designer):
    """Under Playwright every tab has the focus all the time."""
    designer.page.evaluate("dispatchEvent(new Event('focus'))")


def messages(designer):
    return designer.page.locator("#messages")


def from_menu(designer, entry):
    designer.page.get_by_text("Draft", exact=True).click()
    designer.page.get_by_role("button", name=entry).click()


def test_each_author_has_a_draft_with_its_own_address_and_sees_that_the_other_has_one(ada, grace, snap):
    add_state(ada, "hers")
    add_state(grace, "mine")
    grace.page.keyboard.press("Escape")
    for _ in range(4):
        grace.page.keyboard.press("ControlOrMeta+z")
    grace.settle()

    ada.page.reload()

    assert "/drafts/" in ada.page.url and ada.page.url.split("?")[0] != grace.page.url.split("?")[0]
    assert "hers" in drawn_states(ada.page) and "hers" not in drawn_states(grace.page)
    expect(messages(ada)).to_contain_text("grace also has a draft")
    snap("together-1-also")
    messages(ada).get_by_role("link", name="grace").click()
    expect(messages(ada)).to_contain_text("This draft belongs to grace")
    snap("together-2-reading")
    ada.page.get_by_role("link", name="v1").click()
    ada.page.get_by_text("2 drafts").click()
    expect(ada.page.get_by_role("link", name="grace")).to_be_visible()
    snap("together-9-workflow")
    ada.page.get_by_role("link", name="Overview").first.click()
    expect(ada.page.locator("#drafts tbody tr")).to_contain_text(["You", "grace"])
    snap("together-10-overview")


def test_a_reader_who_makes_a_change_continues_in_a_copy(ada, grace):
    add_state(ada, "hers")

    describe(visit(grace, ada.page.url), "paid", "Sent to the bank")

    alert = grace.page.get_by_role("alert")
    expect(alert).to_contain_text("belongs to ada")
    alert.get_by_role("button", name="Continue in a copy").click()
    expect(messages(grace)).to_contain_text("ada also has a draft")
    grace.settle()
    states = grace.document()["states"]
    assert ("hers" in states, states["paid"]) == (True, {"description": "Sent to the bank"})
    assert ada.document()["states"]["paid"] == {}


def test_an_owner_is_told_of_a_takeover_and_undo_asks_before_it_takes_back_anothers_edit(
    server, ada, grace, snap
):
    describe(ada, "paid", "By ada")
    questions = answer_questions(grace)
    visit(grace, ada.page.url).press("Take over")
    describe(grace, "rejected", "By grace")
    overview = visit(Designer(ada.page.context.new_page()), server.url).page
    expect(overview.locator("#drafts")).to_contain_text("grace took it over from you")

    type_description(ada, "Typed too late")

    alert = ada.page.get_by_role("alert")
    expect(alert).to_contain_text("grace took this draft over")
    expect(ada.field("Description")).to_have_value("Typed too late")
    snap("together-3-taken")
    asked = answer_questions(ada)
    alert.get_by_role("button", name="Take over").click()
    ada.settle()
    expect(messages(ada)).to_contain_text(re.compile("grace made changes.*rejected", re.DOTALL))
    states = ada.document()["states"]
    assert [states[name]["description"] for name in ("paid", "rejected")] == ["Typed too late", "By grace"]
    ada.press("Undo")
    assert len(asked) == len(questions) == 1
    ada.press("Undo")
    assert re.search("grace.*rejected", asked[1], re.DOTALL)


@pytest.mark.parametrize("ending", ["published", "discarded"])
def test_a_draft_that_ended_elsewhere_says_who_did_what_and_keeps_what_was_typed(ada, grace, ending, snap):
    describe(ada, "paid", "Saved")
    address, questions = ada.page.url, answer_questions(grace)
    visit(grace, address).press("Take over")
    if ending == "published":
        grace.publish()
    else:
        from_menu(grace, "Discard this draft")
        expect(grace.page.get_by_text("The draft is discarded.")).to_be_visible()
        assert len(questions) == 2

    ada.add_event("Reopen", "review")

    alert = ada.page.get_by_role("alert")
    expect(alert).to_contain_text(f"grace {ending} this draft")
    alert.get_by_role("button", name="Continue in a copy").click()
    expect(ada.field("Name")).to_have_value("Reopen")
    assert ada.document()["states"]["paid"] == {
        "description": "Saved",
        "events": {"Reopen": {"targetState": "review"}},
    }
    expect(messages(visit(ada, address))).to_contain_text(f"grace {ending} this draft")
    snap(f"together-4-{ending}")


def test_source_typed_into_a_draft_that_another_tab_published_becomes_the_next_version(ada):
    ada.tab("Source")
    second = another_tab(ada)
    second.paste(f"{REFUND}description: Published\n")
    second.publish()

    ada.paste(REFUND.replace("escalated: {}", "escalated: {description: Typed}"))
    expect(ada.page.get_by_role("alert")).to_contain_text("ada published this draft as v2")
    ada.page.get_by_role("alert").get_by_role("button", name="Continue in a copy").click()
    expect(messages(ada)).to_contain_text("ada has published v2")
    ada.tab("Review & publish")
    ada.press("Merge and review")
    ada.publish()

    document = ada.document()
    assert (document["description"], document["states"]["escalated"]) == (
        "Published",
        {"description": "Typed"},
    )


def test_changes_that_wait_for_a_takeover_go_to_the_branches_that_were_seen(ada, grace):
    describe(ada, "paid", "Stored")
    ada.select_event("Decide")
    for each in (ada, grace):
        answer_questions(each)
    visit(grace, ada.page.url).press("Take over")
    grace.fill("Branch 2 condition", "context.amount > 800")
    grace.press("Remove branch 1")
    ada.fill("Branch 2 condition", "context.amount > 700")
    ada.page.get_by_role("button", name="Take over").click()
    ada.page.get_by_role("button", name="Not now").click()
    ada.settle()

    ada.panel.get_by_label("guard name").last.fill("medium")
    ada.panel.get_by_label("guard name").last.blur()
    ada.page.get_by_role("radio", name="This tab").check()
    ada.press("Save these choices")

    assert ada.document()["states"]["review"]["events"]["Decide"]["branches"] == [
        {"guard": {"name": "medium", "when": "context.amount > 700"}, "targetState": "escalated"}
    ]


def test_discarding_asks_once(ada, snap):
    add_state(ada, "mine")
    questions = answer_questions(ada)

    from_menu(ada, "Discard this draft")

    expect(ada.page.get_by_text("The draft is discarded.")).to_be_visible()
    assert len(questions) == 1
    snap("together-8-discarded")
    ada.page.get_by_role("link", name="You can still open it").click()
    ada.press("Continue in a copy")
    expect(messages(ada)).to_contain_text("This is your own copy now.")
    assert "mine" in drawn_states(ada.page)


def test_publishing_onto_a_version_that_moved_merges_and_shows_conflicts_side_by_side(
    ada, grace, snap, expected_errors
):
    expected_errors.append("Content Security Policy")  # Which axe causes.
    describe(ada, "paid", "Paid, says ada")
    describe(ada, "rejected", "Rejected, says ada")
    add_state(ada, "hers")
    ada.tab("Review & publish")
    describe(grace, "paid", "Paid, says grace")
    describe(grace, "rejected", "Rejected, says grace")
    grace.fill("Name", "refused")
    grace.publish()

    ada.page.get_by_label("Note").fill("Worth keeping")
    ada.press("Publish")

    expect(ada.page.get_by_role("heading", name="grace published v2")).to_be_visible()
    ada.page.get_by_role("radio", name=re.compile("Paid, says ada")).check()
    ada.page.get_by_role("radio", name=re.compile("Rejected, says grace")).check()
    snap("together-5-merge")
    check_usable(ada.page)
    ada.press("Merge and review")
    expect(ada.page.get_by_role("button", name="Publish", exact=True)).to_be_visible()
    expect(ada.page.get_by_label("Note")).to_have_value("Worth keeping")
    snap("together-6-merged")
    ada.press("Publish")
    expect(ada.page.get_by_text('Published "refund" as version 3')).to_be_visible()
    exported = download(ada.page, "Export", "YAML").decode()
    states = read_text(exported).data["states"]
    assert {name: body.get("description") for name, body in states.items()} == {
        "review": None,
        "paid": "Paid, says ada",
        "escalated": None,
        "refused": "Rejected, says grace",
        "hers": None,
    }
    assert "# Owned by billing" in exported and "# The money has left" in exported


def test_a_change_in_a_second_tab_goes_to_the_branch_that_was_seen(ada):
    ada.select_event("Decide")
    second = another_tab(ada)
    ada.panel.get_by_role("button", name=re.compile("Remove.*branch")).first.click()
    ada.settle()

    held = hold_back(second, "edit")
    second.field("Branch 2 condition").fill("context.amount > 500")
    second.panel.get_by_label("Branch 2 guard name").fill("medium")  # The page still has both branches.
    second.panel.get_by_label("Branch 2 guard name").blur()
    held.pop().continue_()

    expect(second.panel.get_by_label("Branch 1 guard name")).to_have_value("medium")
    second.settle()
    assert second.document()["states"]["review"]["events"]["Decide"]["branches"] == [
        {"guard": {"name": "medium", "when": "context.amount > 500"}, "targetState": "escalated"}
    ]


@pytest.mark.parametrize("kept", ["First", "Second"])
def test_two_tabs_that_change_one_value_choose_side_by_side(ada, kept, snap):
    ada.select("paid")
    second = another_tab(ada)
    type_description(second, "First")
    add_state(second, "added")

    ada.field("Description").fill("Second")
    ada.field("Description").blur()

    dialog = ada.page.get_by_role("dialog")
    dialog.get_by_role("radio", name=re.compile(kept)).check()
    snap("together-7-tabs")
    dialog.get_by_role("button", name="Save these choices").click()
    expect(node(ada.page, "added")).to_be_visible()
    expect(ada.field("Description")).to_have_value(kept)
    assert ada.document()["states"]["paid"] == {"description": kept}


def test_source_typed_in_a_second_tab_is_merged_with_states_that_it_never_showed(ada):
    second = another_tab(ada)
    second.tab("Source")
    add_state(ada, "added")

    second.paste(REFUND.replace("escalated: {}", "escalated: {description: Typed}  # By hand"))

    expect(second.editor).to_contain_text("added")
    expect(second.editor).to_contain_text("# By hand")
    second.page.keyboard.press("ControlOrMeta+End")
    second.page.keyboard.insert_text("description: More\n")
    second.settle()
    document = second.document()
    assert (document["description"], document["states"]["escalated"]) == ("More", {"description": "Typed"})
    assert "added" in document["states"]


def test_typing_on_while_a_merge_is_on_its_way_loses_neither_side(ada):
    second = another_tab(ada)
    second.tab("Source")
    add_state(ada, "added")
    held = hold_back(second, "text")
    second.editor.click()
    second.page.keyboard.press("ControlOrMeta+End")
    with second.page.expect_request("**/text*"):
        second.page.keyboard.insert_text("description: One")

    second.page.keyboard.insert_text(" and two")
    held.pop().continue_()

    expect(second.editor).to_contain_text("added")
    second.settle()
    document = second.document()
    assert (document["description"], "added" in document["states"]) == ("One and two", True)


def test_a_conflict_does_not_interrupt_typing_and_can_be_put_off(ada, snap):
    second = another_tab(ada)
    second.tab("Source")
    describe(ada, "escalated", "In the form")

    second.paste(REFUND.replace("  escalated: {}\n", ""))

    expect(second.editor).to_be_focused()
    second.page.get_by_role("button", name="Compare and choose").click()
    second.press("Not now")
    expect(second.page.get_by_text("not saved", exact=True)).to_be_visible()
    second.page.get_by_role("button", name="Compare and choose").click()
    expect(second.page.get_by_role("radio", name="This tab removed")).to_be_visible()
    second.page.get_by_role("radio", name=re.compile("In the form")).check()
    second.press("Save these choices")
    expect(second.editor).to_contain_text("In the form")


def test_a_tab_that_is_returned_to_says_what_happened_and_keeps_what_was_typed(ada, grace):
    describe(ada, "paid", "First")
    second = another_tab(ada)
    second.fill("Name", "settled")
    ada.field("New event goes to").fill("Half")
    ada.field("New event goes to").blur()
    return_to(ada)
    expect(messages(ada)).to_contain_text('rename "paid" to "settled"')
    expect(ada.field("Name")).to_have_value("settled")
    expect(ada.field("New event goes to")).to_have_value("Half")

    second.tab("Review & publish")
    second.page.get_by_label("Note").fill("My reasons")
    answer_questions(grace)
    visit(grace, ada.page.url).press("Take over")
    return_to(second)

    expect(messages(second)).to_contain_text("grace took this draft over from you")
    expect(second.page.get_by_label("Note")).to_have_value("My reasons")


def test_undo_in_a_second_tab_shows_the_other_tabs_edit_and_asks_before_taking_it_back(ada):
    describe(ada, "paid", "First")
    describe(another_tab(ada), "rejected", "Second")
    questions = answer_questions(ada, agree=False)

    ada.press("Undo")
    expect(messages(ada)).to_contain_text(re.compile("Nothing was undone.*rejected", re.DOTALL))
    ada.press("Undo")

    assert len(questions) == 1 and "another tab" in questions[0]
    assert ada.document()["states"]["rejected"] == {"description": "Second"}


@pytest.mark.parametrize(("button", "states"), [("Add state", 6), ("Undo", 4)])
def test_a_change_whose_answer_was_lost_is_made_once_and_blamed_on_nobody(
    ada, expected_errors, button, states
):
    expected_errors.extend(["ERR_FAILED", "Failed to fetch"])
    ada.press("Add state")
    ada.page.route("**/drafts/*/*", lambda route: (route.fetch(), route.abort()), times=1)

    ada.press(button)
    ada.press("Try again")

    expect(ada.page.locator("#canvas .node")).to_have_count(states)
    expect(ada.page.get_by_text("another tab")).to_have_count(0)
    assert len(ada.document()["states"]) == states


def test_typing_on_after_a_lost_answer_is_no_conflict(ada, expected_errors):
    expected_errors.extend(["ERR_FAILED", "Failed to fetch"])
    ada.tab("Source")
    ada.page.route("**/drafts/*/text*", lambda route: (route.fetch(), route.abort()), times=1)
    ada.paste(f"{REFUND}description: One\n")
    expect(ada.page.get_by_role("alert")).to_be_visible()

    ada.paste(f"{REFUND}description: One and two\n")

    expect(ada.page.get_by_text("another tab")).to_have_count(0)
    assert ada.document()["description"] == "One and two"


def test_a_refused_file_is_no_longer_chosen(server, ada, expected_errors):
    expected_errors.append("422")
    page = visit(ada, f"{server.url}/import").page
    page.get_by_label("File").set_input_files({"name": "bad.json", "mimeType": "text/plain", "buffer": b"{"})
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was imported")

    page.get_by_label("Or paste it").fill(REFUND)
    page.get_by_role("button", name="Import").click()

    expect(page.get_by_text("Imported as a draft.")).to_be_visible()


def test_a_readers_page_does_not_invite_changes(ada, grace):
    describe(ada, "paid", "By ada")

    visit(grace, ada.page.url)

    expect(grace.field("Description")).to_have_value("By ada")
    for owner_only in ("Add state", "Delete", "Add event", "Make initial"):
        expect(grace.page.get_by_role("button", name=owner_only, exact=True)).to_be_hidden()
        expect(ada.page.get_by_role("button", name=owner_only, exact=True)).to_be_visible()
    expect(grace.field("Name")).to_have_css("border-top-color", "rgba(0, 0, 0, 0)")
