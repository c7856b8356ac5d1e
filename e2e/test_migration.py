from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from e2e.batching import check_usable, expect_status, expect_tallies, press
from statedeck import Runtime
from statedeck.testing import FakeClock
from tests.runtime.support import accepts, step, workflow
from tests.support.server import eventually

V1 = {
    "new": accepts(Submit=step(to="review"), Fax=step(to="faxed")),
    "review": accepts(Approve=step(to="done"), Escalate=step(to="escalated", hours=48)),
    "faxed": accepts(Receive=step(to="done")),
    "escalated": accepts(Decide=step(to="done")),
}
# One state is renamed, one added and one removed, and the timeout is shorter.
V2 = {
    "new": accepts(Submit=step(to="checking"), Hold=step(to="held")),
    "checking": accepts(Approve=step(to="done"), Escalate=step(to="escalated", hours=24)),
    "held": accepts(Release=step(to="new")),
    "escalated": accepts(Decide=step(to="done")),
}


def test_an_author_plans_a_migration_moves_fifty_and_then_the_rest(
    open_server, page, snap, tmp_path, expected_errors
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
    runtime.publish(workflow(V2, name="refund"))

    page.goto(f"{open_server('--no-auth').url}/workflows/refund/migrate")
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
    runtime.close()
