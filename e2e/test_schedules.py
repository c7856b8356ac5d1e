import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from e2e.batching import check_usable
from statedeck import Runtime
from statedeck.testing import FakeClock
from tests.schedules.support import report, unstartable

# The worker's own second try must not come before the operator's, however long the test takes.
APP = """
from datetime import timedelta
from statedeck import Runtime

runtime = Runtime("sqlite:///statedeck.db", timeout_retry={"initial_delay": timedelta(hours=1)})
"""


def test_an_operator_sees_a_schedule_catch_up_pauses_it_and_finds_one_that_fails(
    open_server, page, snap, tmp_path, expected_errors
):
    expected_errors.append("Content Security Policy")  # Which axe causes.
    then = datetime.now(UTC) - timedelta(days=3, hours=6)  # So that no occurrence falls within the test.
    runtime = Runtime(f"sqlite:///{tmp_path / 'statedeck.db'}", clock=FakeClock(then))
    runtime.publish(unstartable(f"0 {then.hour} * * *", name="payroll"))
    runtime.publish(report(f"0 {then.hour} * * *"))
    runtime.close()
    (tmp_path / "patient.py").write_text(APP)
    url = open_server("--no-auth", "--app", "patient").url
    card = page.get_by_role("region", name="Schedule")
    next_runs = card.get_by_role("list", name="Next runs").get_by_role("listitem")

    page.goto(f"{url}/workflows/report")
    expect(card).to_contain_text("catching up on those missed since")
    expect(next_runs).to_have_count(5)
    expect(next_runs.first).to_contain_text(f"{(then.hour + 9) % 24:02}:00:00")  # The browser is in Tokyo.
    snap("schedule")
    check_usable(page)

    card.get_by_label("Reason for pausing").fill("Closing the books")
    page.wait_for_event("response", lambda response: response.url.endswith("/workflows/report"))
    card.get_by_role("button", name="Pause").click()
    expect(card).to_contain_text(re.compile("Paused by local.*: Closing the books"))
    expect(next_runs).to_have_count(0)
    snap("schedule-paused")
    card.get_by_role("button", name="Resume").click()
    expect(next_runs).to_have_count(5)
    card.get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("scheduled-")

    page.goto(f"{url}/attention")
    expect(page.get_by_role("main")).to_contain_text("The schedule of payroll could not start its run")
    snap("schedule-attention")
    page.get_by_role("link", name="payroll").click()
    card.get_by_role("button", name="Try now").click()
    expect(page.get_by_role("main")).to_contain_text("Tried 2 times")
    snap("schedule-failing")
    check_usable(page)
    page.set_viewport_size({"width": 375, "height": 800})
    card.scroll_into_view_if_needed()
    snap("schedule-narrow")
