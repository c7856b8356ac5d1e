"""Nothing that an author wrote is lost: not to a crash, another tab, an import or a large diagram."""

import json
import re
import signal

import pytest
from playwright.sync_api import expect

from e2e.pages import Designer, download, drawn_states, node


def test_edits_and_broken_text_are_back_after_a_crash_and_undo_works(server, context, page, designer, snap):
    page.goto(f"{server.url}/workflows/crash/design")
    designer.select("start")
    designer.add_event("Go", "done")
    designer.tab("Source")
    designer.editor.click()
    page.keyboard.press("ControlOrMeta+End")
    page.keyboard.type(', "oops')
    expect(designer.problems).to_contain_text("This is not valid JSON")
    designer.settle()
    snap("drafts-1-broken")
    page.close()
    server.stop(signal.SIGKILL)
    server.start()

    page = context.new_page()
    designer = Designer(page)
    page.goto(f"{server.url}/workflows/crash/design?tab=source")
    expect(designer.editor).to_contain_text(', "oops')
    assert drawn_states(page) == ["start", "done"]
    designer.press("Undo")
    expect(designer.problems).to_contain_text("Valid")
    expect(designer.editor).not_to_contain_text("oops")
    designer.press("Undo")
    assert drawn_states(page) == ["start"]


def test_one_target_changed_in_a_form_is_the_only_difference(server, page, designer):
    def notes(owner):
        return {"z": {"10": [1.5, None, {"b": owner, "a": 9007199254740993}], "9": {}}, "a": " é "}

    event = {
        "metadata": notes("event"),
        "targetState": "b",
        "guard": {"metadata": notes("guard"), "name": "example.withinLimit"},
        "commands": [{"metadata": notes("command"), "name": "example.notify"}],
    }
    original = {
        "states": {
            "b": {"metadata": notes("b"), "onEnter": {"metadata": notes("onEnter")}},
            "a": {"metadata": notes("a"), "context": notes("context"), "events": {"Go": event}},
            "c": {},
        },
        "initialState": "a",
        "name": "exact",
    }
    text = json.dumps(original, indent=2, ensure_ascii=False) + "\n"
    page.goto(f"{server.url}/import")
    page.get_by_label("File").set_input_files(
        {"name": "exact.json", "mimeType": "text/plain", "buffer": text.encode()}
    )
    page.get_by_role("button", name="Import").click()

    designer.select_event("Go")
    designer.fill("Goes to", "c")

    assert download(page, "Export", "JSON").decode() == text.replace(
        '"targetState": "b"', '"targetState": "c"'
    )


def test_yaml_keeps_its_comments_through_an_edit_on_the_diagram(server, page, designer):
    page.goto(f"{server.url}/workflows/commented/design?tab=source")
    designer.paste("# Owned by billing\nname: commented\ninitialState: a\nstates:\n  a: {}  # For now\n")
    designer.tab("Design")

    designer.select("a")
    designer.add_event("Go", "b")

    exported = download(page, "Export", "YAML").decode()
    assert "# Owned by billing" in exported and "# For now" in exported and "targetState: b" in exported


def test_an_imports_guesses_stand_above_its_notes(server, api, page, snap):
    lines = (
        *("stateDiagram-v2", "direction LR", "[*] --> draft", "draft --> review", "state review {"),
        *("[*] --> legal", "legal --> [*] : Sign", "--", "[*] --> security", "security --> [*] : Clear", "}"),
        *("review --> live", "live --> [*] : Close"),
    )
    page.goto(f"{server.url}/import")
    page.get_by_label("Or paste it").fill("\n".join(lines))
    page.get_by_role("button", name="Import").click()

    entries = page.get_by_role("list", name="Import report").get_by_role("listitem")
    expect(entries.first).to_contain_text("Behaviour Line 4: This arrow names no event")
    expect(entries.nth(2)).to_contain_text("Note Line 2: Direction")
    expect(page.get_by_text("Everything was carried over")).to_have_count(0)
    snap("drafts-5-guesses")
    report = api.post("/drafts", content="\n".join(lines)).json()["report"]
    assert [(entry["line"], entry["changesBehaviour"]) for entry in report[:3]] == [
        (4, True),
        (12, True),
        (2, False),
    ]


def test_an_import_ends_in_a_draft_and_a_report(server, page, designer, snap):
    page.goto(f"{server.url}/import")
    page.get_by_label("Or paste it").fill(
        "stateDiagram-v2\n[*] --> open\nopen --> closed : Close\nclassDef late fill:red\nclosed --> [*]"
    )
    snap("drafts-3-import")
    page.get_by_role("button", name="Import").click()

    expect(page.get_by_role("list", name="Import report")).to_contain_text("Line 4")
    assert drawn_states(page) == ["open", "closed"]
    snap("drafts-4-report")
    designer.press("Dismiss report")
    expect(page.get_by_role("list", name="Import report")).to_have_count(0)


def chain(length):
    cancel = {"Cancel": {"targetState": "cancelled"}}
    states = {
        f"step {n}": {"events": {"Next": {"targetState": f"step {n + 1}"}, **cancel}}
        for n in range(1, length)
    }
    return {
        "name": "chain",
        "initialState": "step 1",
        "states": states | {f"step {length}": {}, "cancelled": {}},
    }


@pytest.mark.parametrize("length", [35, 100])
def test_a_long_chain_with_cancel_everywhere_stays_readable(server, api, page, designer, length, snap):
    api.post("/definitions", json=chain(length))
    page.goto(f"{server.url}/workflows/chain/design")

    expect(page.locator("#canvas .fold text")).to_have_text(f"from {length - 1} states")
    expect(node(page, "step 1")).to_be_in_viewport()
    assert node(page, "step 1").locator("text").bounding_box()["height"] >= 11
    snap(f"drafts-5-chain-{length}")

    page.get_by_label("Find a state").fill("step 30")
    page.keyboard.press("Enter")
    expect(designer.field("Name")).to_have_value("step 30")
    expect(node(page, "step 30")).to_be_in_viewport()


def test_a_huge_workflow_shows_the_selected_states_neighbourhood(server, api, page, designer, snap):
    api.post("/definitions", json=chain(1000))
    page.goto(f"{server.url}/workflows/chain/design")
    expect(page.get_by_text("of 1,001 states nearest to “step 1”")).to_be_visible()

    page.get_by_role("navigation", name="States").get_by_role("link", name="step 700").click()
    expect(node(page, "step 700")).to_be_in_viewport()
    designer.fill("Name", "halfway")
    expect(node(page, "halfway")).to_have_class(re.compile("selected"))
    snap("drafts-6-huge")

    page.get_by_role("link", name="See all transitions").click()
    expect(page.get_by_role("row")).to_have_count(1 + 2 * 999)
