"""An author simulates a schedule's run, and goes on from a busy instance and from a waiting parent."""

from datetime import timedelta

from playwright.sync_api import expect

from e2e.pages import Simulator
from statedeck import Runtime
from tests.simulator.test_live_starts import World


def test_a_simulation_begins_as_a_schedule_or_a_live_instance_does(open_server, page, snap, tmp_path):
    runtime = Runtime(
        f"sqlite:///{tmp_path / 'statedeck.db'}",
        execution_retry={"initial_delay": timedelta(minutes=20)},
    )
    world = World(runtime, None, None)
    parent = runtime.create_instance("order", {"items": ["lamp", "desk"]}, key="O-2").uuid
    runtime.trigger_event(parent, "Ship", {"to": "Oslo"})
    world.queue_shipping()
    runtime.trigger_event(runtime.get_children(parent)[0].uuid, "Arrive")
    runtime.close()
    url, simulator = open_server("--no-auth").url, Simulator(page)

    page.goto(f"{url}/workflows/report/design?tab=simulate")
    page.locator("summary", has_text="Starting data").click()
    page.locator("#start-form").get_by_label("command send").select_option("raises")
    simulator.press("Apply")
    expect(simulator.next).to_contain_text("On enter waits to be tried again")
    snap("live-start-scheduled")
    simulator.press("Jump to the retry")
    simulator.expect_state("sent")

    page.goto(f"{url}/workflows/order/design?tab=simulate")
    page.locator("summary", has_text="Starting data").click()
    page.get_by_label("Or start from a live instance").fill("O-1")
    simulator.press("Load")
    expect(simulator.next).to_contain_text("Ship waits to be tried again")
    snap("live-start-busy")
    simulator.press("Jump to the retry")
    simulator.expect_state("shipping")

    page.locator("summary", has_text="Starting data").click()
    page.get_by_label("Or start from a live instance").fill("O-2")
    simulator.press("Load")
    expect(page.get_by_role("region", name="Children")).to_contain_text("1 of 2 ended")
    snap("live-start-parent")
    simulator.press("Send it")
    simulator.expect_state("back")
    simulator.save("From a live parent")
    expect(simulator.scenarios).to_contain_text("passes")
