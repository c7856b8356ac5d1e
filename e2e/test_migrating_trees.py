from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from e2e.batching import check_usable, press
from statedeck import Runtime
from statedeck.testing import FakeClock
from tests.runtime.support import accepts, workflow
from tests.runtime.trees import inside, review, step

IN_TURN = {
    "with legal": accepts(Read=step(to="with security"), Escalate=step(to="closed", hours=48)),
    "with security": accepts(Scan=step(to="closed")),
}


def test_an_author_moves_instances_into_regions_and_then_adds_one(
    open_server, page, snap, tmp_path, expected_errors
):
    expected_errors.append("Content Security Policy")  # Which axe causes.
    runtime = Runtime(
        f"sqlite:///{tmp_path / 'statedeck.db'}", clock=FakeClock(datetime.now(UTC) - timedelta(hours=30))
    )
    runtime.publish(workflow(IN_TURN))
    uuids = [runtime.create_instance("order").uuid for _ in range(5)]
    for uuid in uuids[3:]:
        runtime.trigger_event(uuid, "Read")
    together = review({"Remind": step(hours=24)}, Escalate=step(to="closed", hours=48))
    runtime.publish(workflow(together))
    url = open_server("--no-auth").url

    page.goto(f"{url}/workflows/order/migrate")
    legal, security = (
        page.get_by_role("row").filter(has=page.get_by_label(f"{name} goes to")) for name in IN_TURN
    )
    legal.get_by_label("goes to").select_option("reading")
    legal.get_by_label("and in security").select_option("scanning")
    security.get_by_label("goes to").select_option("scanning")
    expect(security.get_by_label("and in legal")).to_have_value("")
    page.get_by_label("Reason").fill("Review both at once")
    expect(page.get_by_text("this was not sent")).to_have_count(0)
    check_usable(page)
    snap("migrate-into-regions")
    press(page, "Dry run")

    expect(page.get_by_text('no state in the region "legal" of "review"').first).to_be_visible()
    expect(page.get_by_text('"Remind" would fire at once').first).to_be_visible()
    expect(page.get_by_text("with legal → reading and scanning")).to_be_visible()
    snap("migrate-into-regions-preview")

    runtime.migrate_instances("order", 1, 2, state_mapping={"with legal": ["reading", "scanning"]})
    together["review"]["states"]["finance"] = inside(
        {"costing": accepts(Cost=step(to="costed")), "costed": {}}
    )
    runtime.publish(workflow(together))
    page.goto(f"{url}/workflows/order/migrate?from=2&to=3")
    page.get_by_label("and in finance").select_option("costing")
    expect(page.locator(".batch-choices .warning-text")).to_have_count(0)
    page.get_by_label("Reason").fill("Finance reviews too")
    snap("migrate-new-region")
    press(page, "Dry run")
    expect(page.get_by_text("review → review and costing")).to_be_visible()
    runtime.close()
