"""The Expiring page: its chart agrees with the lists behind it, and troubled timeouts stand apart."""

import pytest

from statedeck.operations.monitor import counts
from statedeck_web import create_app
from tests.support.server import eventually
from tests.web.support import Page, browser_on, words

LISTED = "section[@id='upcoming']/ul/li"


def waiting(name, **event):
    lapse = {"timeout": {"afterMinutes": 10}, "targetState": "b", **event}
    return {"name": name, "initialState": "a", "states": {"a": {"events": {"Lapse": lapse}}, "b": {}}}


@pytest.fixture
def runtime(database_url, open_runtime):
    runtime = open_runtime(database_url, timeout_retry={"max_attempts": 2})
    runtime.command("crash")(lambda subject, ctx: 1 / 0)
    runtime.publish(waiting("plain"))
    runtime.publish(waiting("crashing", commands=[{"name": "crash"}]))
    runtime.publish(waiting("guarded", guard={"name": "no", "when": "has(context, 'x')"}))
    return runtime


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


@pytest.mark.parametrize("is_large", [False, True])
def test_each_bar_counts_the_list_that_it_leads_to(client, runtime, clock, monkeypatch, is_large):
    for name, number in (("plain", 3), ("crashing", 5), ("plain", 1), ("plain", 2)):
        for _ in range(number):
            runtime.create_instance(name)
        clock.advance(minutes=2)  # Exactly a bar's length, so that each deadline is on an edge.
    monkeypatch.setattr(counts, "SMALL_DATABASE", 0 if is_large else 1_000)

    bars = eventually(lambda: client.page("/expiring?workflow=plain").all("a[@class='bar']"))

    assert [int(bar.get("aria-label").split()[0]) for bar in bars] == [3, 1, 2]
    assert [len(client.page(bar.get("href")).all(LISTED)) for bar in bars] == [3, 1, 2]


def test_late_failing_parked_and_disarmed_timeouts_are_each_listed_as_such(client, runtime, clock):
    def start_and_wait(*names, minutes=10, sweep=True):
        for name in names:
            runtime.create_instance(name)
        clock.advance(minutes=minutes)
        if sweep:
            runtime.process_expired_workflows()

    start_and_wait("crashing", "guarded")
    start_and_wait("crashing", "crashing")
    start_and_wait("plain", "plain", "plain", minutes=10.5, sweep=False)
    runtime.create_instance("plain", key="on time")

    page = client.page("/expiring")

    headings = [words(card.find("div")) for card in page.all("div[@id='trouble']/section")]
    assert sorted((text.split()[0], text.split(" instance")[0].split()[-1]) for text in headings) == [
        ("Disarmed", "1"),
        ("Overdue", "3"),
        ("Overdue", "5"),  # In all: the two that are retrying are late too.
        ("Parked", "1"),
        ("Retrying", "2"),
    ]
    assert [words(link) for link in page.all("section[@id='upcoming']//a[@class='strong key ']")] == [
        "on time"
    ]


def test_an_overdue_timeout_is_listed_though_its_instance_is_stuck_for_another_reason(client, runtime, clock):
    runtime.publish({**waiting("busy"), "events": {"Note": {"commands": [{"name": "crash"}]}}})
    stuck, *_ = [runtime.create_instance("busy", key=key).uuid for key in ("stuck", "late", "later")]
    with pytest.raises(ZeroDivisionError):
        runtime.trigger_event(stuck, "Note")
    clock.advance(minutes=11)

    page = client.page("/expiring")

    (link,) = page.all("section[@id='overdue']/div/a")
    assert (words(link), "stuck" in page.text("overdue")) == ("3 instances", True)
    assert len(client.page(link.get("href")).all("tbody/tr")) == 3


def test_a_timeout_that_crashes_when_fired_by_hand_is_named_and_not_called_retrying(client, runtime):
    runtime.create_instance("crashing", key="C-7")

    page = Page(client.press(client.page("/expiring"), "Fire Lapse now", action="send"))

    assert page.text("answer").startswith('C-7: "Lapse" crashed')
    assert page.text("trouble").startswith("Failed · crash raised ZeroDivisionError")


def test_the_list_ends_where_the_chart_does_and_says_what_comes_after(client, runtime):
    runtime.publish(waiting("daily", timeout={"afterHours": 5}))
    runtime.publish(waiting("monthly", timeout={"afterDays": 25}))
    for name in ("plain", "daily", "monthly"):
        runtime.create_instance(name, key=name.upper())

    def listed(query):
        page = client.page(f"/expiring?{query}")
        keys = [words(link) for link in page.all("section[@id='upcoming']//a[@class='strong key ']")]
        (later,) = page.all("*[@id='later']/a")
        return keys, len(client.page(later.get("href")).all(LISTED))

    assert listed("") == (["PLAIN"], 2)
    assert listed("ahead=24h") == listed("ahead=7d") == (["PLAIN", "DAILY"], 1)
    assert listed("workflow=monthly") == ([], 1)
    assert client.page("/expiring?workflow=plain").all("*[@id='later']") == []
