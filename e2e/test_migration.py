import json
import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from e2e.batching import check_usable, expect_status, expect_tallies, press
from e2e.pages import node
from statedeck import Runtime
from statedeck.testing import FakeClock, replay
from tests.runtime.support import accepts, step, workflow
from tests.support.server import eventually

V1 = {
    "new": accepts(Submit=step(to="review"), Fax=step(to="faxed")),
    "review": accepts(Approve=step(to="done"), Escalate=step(to="escalated", hours=48)),
    "faxed": accepts(Receive=step(to="done")),
    "escalated": accepts(Decide=step(to="done")),
}


def arrowheads_under_badges(page):
    heads = [each.bounding_box() for each in page.locator(".diagram polygon").all()]
    badges = {each.text_content(): each.bounding_box() for each in page.locator(".diagram .badge").all()}
    assert heads and badges
    return [
        word
        for word, badge in badges.items()
        for head in heads
        if 0 < head["x"] + head["width"] / 2 - badge["x"] < badge["width"]
        and 0 < head["y"] + head["height"] / 2 - badge["y"] < badge["height"]
    ]


def test_an_author_ships_a_new_version_over_live_instances_and_then_takes_it_back(
    open_server, page, designer, snap, tmp_path, expected_errors
):
    expected_errors.append("Content Security Policy")  # Which axe causes.
    clock = FakeClock(datetime.now(UTC) - timedelta(hours=30))
    runtime = Runtime(f"sqlite:///{tmp_path / 'statedeck.db'}", clock=clock)
    runtime.publish(workflow(V1, name="refund"))

    def start(number, *events):
        uuids = [runtime.create_instance("refund").uuid for _ in range(number)]
        for event in events:
            for uuid in uuids:
                runtime.trigger_event(uuid, event)
        return uuids

    overdue = start(12, "Submit")
    clock.advance(hours=29)
    start(80, "Submit"), start(30), start(7, "Fax"), start(3, "Submit", "Approve")

    url = open_server("--no-auth").url
    page.goto(f"{url}/workflows/refund/design")
    designer.select("review")
    designer.fill("Name", "checking")
    designer.select("new")
    designer.add_event("Hold", "held")
    designer.select("held")
    designer.add_event("Release", "new")
    designer.select("faxed")
    designer.press("Delete")
    designer.select_event("Escalate")
    designer.open_section("Timeout")
    designer.fill("Wait", "24")

    designer.tab("Review & publish")
    changes = page.get_by_role("list", name="Changes").get_by_role("listitem")
    shortened = changes.filter(has_text="from 48 hours to 24 hours")
    expect(changes.filter(has_text='Renamed from "review"')).to_contain_text("92 active in review")
    expect(changes.filter(has_text="State removed")).to_contain_text("7 active in faxed")
    expect(shortened).to_contain_text("12 would be due at once")
    expect(node(page, "held")).to_have_class(re.compile("added"))
    replays = page.get_by_role("region", name="Recent runs")
    expect(replays).to_contain_text("113 the same 19 would differ 0 cannot tell")
    designer.press("Undo")
    expect(replays).to_contain_text("125 the same 7 would differ")
    designer.press("Redo")
    expect(replays.get_by_role("listitem")).to_contain_text(
        ['12 runs The timeout of "review" would have fired by now.', '7 runs "new" no longer accepts "Fax".']
    )
    replays.get_by_text("List all 12").click()
    latest = replays.get_by_role("listitem").get_by_role("link").first
    assert latest.get_attribute("href") == f"/instances/{overdue[-1]}"
    expect(page.get_by_role("region", name="After publishing")).to_contain_text("7 in faxed")
    snap("impact-changes")
    page.get_by_role("button", name="Publish and plan migration").scroll_into_view_if_needed()
    snap("impact-replays")
    check_usable(page)
    page.get_by_label("Note").fill("Escalate within a day")
    press(page, "Publish and plan migration")

    expect(page.get_by_text('Published "refund" as version 2.')).to_be_visible()
    expect(page.get_by_label("review goes to")).to_have_value("checking")
    expect(page.get_by_role("row", name="review")).to_contain_text("92")
    expect(page.get_by_role("row", name="faxed")).to_contain_text("Not in v2")
    check_usable(page)
    snap("migration-plan")
    page.get_by_label("Reason").fill("Escalate within a day")
    press(page, "Dry run")
    expect_tallies(
        page, "Dry run", "110 would move", "12 would move and be due at once", "7 with nowhere to go"
    )
    snap("migration-dry-run")
    assert [each.active_instances for each in runtime.list_definition_versions("refund")] == [129, 0]

    press(page, "Cancel batch")
    expect_status(page, "Cancelled")
    page.get_by_role("link", name="Plan again").click()
    page.get_by_label("faxed goes to").select_option("held")
    page.get_by_label("Reason").fill("Escalate within a day")
    start(1)  # On v2, so not among them.
    with page.expect_response(page.url):  # A refresh leaves the mapping.
        pass
    press(page, "Dry run")
    expect_tallies(page, "Dry run", "117 would move", "0 with nowhere to go")

    press(page, "Try these first")
    expect_status(page, "Trial done")
    expect_tallies(page, "Results", "50 succeeded", "79 waiting")
    press(page, "Run the remaining 79")
    expect_status(page, "Finished")
    expect_tallies(page, "Results", "129 succeeded")

    assert [each.active_instances for each in runtime.list_definition_versions("refund")] == [0, 130]
    eventually(lambda: all(runtime.get_instance(uuid).current_state == "escalated" for uuid in overdue))
    for uuid in overdue:
        assert [each.event_name for each in runtime.get_history(uuid)] == ["Escalate", "$migrated", "Submit"]

    page.goto(f"{url}/instances/{overdue[0]}")
    with page.expect_download() as started:
        page.get_by_role("link", name="Record for replay").click()
    assert replay(json.loads(started.value.path().read_bytes())).matched
    snap("migrated-instance")

    page.goto(f"{url}/workflows/refund")
    page.get_by_role("link", name="Compare and restore").click()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Restore v1")
    expect(page.get_by_text("v1's rules are published as v3.")).to_be_visible()
    expect(page.get_by_text("active instances are on an older version.")).to_be_visible()
    snap("restored")
    assert arrowheads_under_badges(page) == []
    page.get_by_role("link", name="Plan a migration").click()
    expect(page.get_by_label("checking goes to")).to_have_value("review")
    assert runtime.get_definition("refund").same_rules_as(runtime.get_definition("refund", 1))
    runtime.close()
