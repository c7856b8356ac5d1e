"""The overview, a workflow's page, Attention, their API and the metrics."""

from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from statedeck.operations.access.accounts import Accounts
from statedeck.operations.monitor import counts
from statedeck.records import Heartbeat
from statedeck_web import create_app
from tests.monitor.support import ORDER, catch_up
from tests.support.principals import ADMIN
from tests.support.server import eventually
from tests.web.support import browser_on, signed_in, words

SECRET = "sk-live-12345678"


@pytest.fixture
def database_url(sqlite_url):
    return sqlite_url


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


@pytest.fixture
def incident(shop, runtime, clock):
    """Half an hour after a quiet start, the gateway fails. The last two orders are on a second version."""
    uuids = [shop.start(apiKey=SECRET) for _ in range(8)]
    clock.advance(minutes=2)
    for uuid in uuids[:2]:
        shop.send(uuid, "Pay")
    shop.send(uuids[2], "Hold")
    clock.advance(minutes=28)
    for uuid in uuids[3:7]:
        shop.send(uuid, "Pay", "crash")
    runtime.publish(ORDER | {"version": 2})
    shop.start(("Pay", "crash"), apiKey=SECRET)
    shop.start(("Pay", "DECLINED"), apiKey=SECRET)
    catch_up(runtime)


def query_of(link):
    return dict(parse_qsl(urlsplit(link.get("href")).query))


@pytest.mark.parametrize("url", ["/", "/workflows/order", "/workflows/order?version=1", "/attention"])
def test_every_count_is_the_length_of_the_list_that_it_links_to(incident, client, url):
    page = client.page(url)
    links = [a for a in page.all("a") if a.get("href").startswith("/instances?") and words(a)[:1].isdigit()]

    assert len(links) >= 3
    for link in links:
        listed = client.get(f"/api{link.get('href')}").json["items"]
        assert int(words(link).split()[0]) == len(listed), link.get("href")
    assert SECRET not in client.get(url).text


def test_the_overview_sums_up_and_dates_the_failures(incident, client):
    page = client.page("/")

    assert page.text("figures") == "8 active 6 need attention 1 expires within the hour 1.2 events/min"
    assert page.text("rise") == "Failures began at 2030-01-01 00:30:00 UTC"


def test_the_diagram_carries_counts_ages_trouble_and_traffic(incident, client):
    def texts(page, kind):
        return sorted(words(each) for each in page.all(f"*[@class='{kind}']"))

    together, second = client.page("/workflows/order"), client.page("/workflows/order?version=2&window=24h")

    alerts = [each.get("aria-label") for each in together.all("a[@class='badge danger']")]
    assert alerts == ["5 stuck in open", "1 stuck in declined"]
    assert texts(together, "note") == ["oldest 0 s", "oldest 28 min", "oldest 30 min"]
    assert "2/hTaken 2 times, to paid" in texts(together, "traffic")
    assert texts(second, "traffic") == ["1/24hTaken 1 time, to declined"]
    assert "open 6 5 2030-01-01 00:00:00 UTC 4 2 min 2 min" in together.text("states")
    assert {"/workflows/order/migrate", "/audit?workflow=order"} <= together.links()


def test_attention_offers_each_group_its_remedy_but_not_to_a_viewer(incident, client, runtime):
    page = client.page("/attention?workflow=order")

    offers = [query_of(a) for a in page.all("a") if a.get("href").startswith("/batches/new")]
    assert [(each["action"], each["event"]) for each in offers] == [("send", "Pay"), ("send", "Retry")]
    assert "5 charge raised GatewayTimeout on Pay" in page.text("groups")
    assert "No answer for" in page.text("groups")
    viewer = signed_in(create_app(runtime), runtime, "vi", "viewer")
    assert not [link for link in viewer.page("/attention").links() if link.startswith("/batches/new")]


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("/attention?workflow=ordr", 404),
        ("/attention?version=1", 400),
        ("/workflows/order?window=2h", 400),
        ("/api/attention?workflow=order&version=9", 404),
        ("/api/monitor/order?windw=1h", 400),
    ],
)
def test_a_mistyped_filter_is_refused(shop, client, url, status):
    assert client.get(url).status_code == status


def test_a_silent_worker_and_a_worker_that_is_behind_both_stand_out(shop, client, runtime, clock):
    def beat(name):
        runtime.store.save_heartbeat(Heartbeat(name, clock.now(), False), clock.now() - timedelta(days=1))

    shop.start("Bill")
    beat("first")
    clock.advance(minutes=11)
    dead = client.page("/workflows/order")
    assert "None running first silent, last seen" in dead.text("workers")
    assert "1 timeout is overdue" in dead.text("no-worker")
    assert "A worker has yet to add" in dead.text("activity")

    beat("second")

    assert client.page("/").text("late").startswith("1 timeout is overdue")


def test_the_overview_names_the_versions_that_lack_handlers_here(incident, database_url, open_runtime):
    page = browser_on(create_app(open_runtime(database_url), open_to_hosts=[])).page("/")

    assert 'Version 1 of "order" has active instances, but these handlers are not registered' in page.text()


def test_a_first_count_in_progress_is_not_shown_as_zero(incident, client, monkeypatch):
    monkeypatch.setattr(counts, "SMALL_DATABASE", 1)
    with monkeypatch.context() as stalled:
        stalled.setattr(counts, "renew_counts", lambda runtime: None)
        assert client.page("/workflows/order").text("stuck") == "… need attention"
        assert "Nothing is stuck" not in client.page("/attention").text() + client.page("/").text()
        assert "statedeck_instances" not in client.get("/metrics").text

    eventually(lambda: client.page("/").text("stuck") == "6 need attention")


def test_the_api_gives_the_pages_figures(incident, client):
    overview, figures = client.get("/api/monitor").json, client.get("/api/monitor/order").json
    attention = client.get("/api/attention?workflow=order&version=1").json

    totals = {"active": 8, "finished": 2, "stuck": 6, "expiringWithinHour": 1, "eventsPerMinute": 1.2}
    assert overview["workflows"] == [figures["totals"]] == [{"workflow": "order", **totals}]
    assert figures["series"][-1] == {"start": figures["failuresRoseAt"], "events": 6, "failures": 6}
    assert {"fromState": "open", "event": "Pay", "toState": "paid", "times": 2} in figures["traffic"]
    assert [(each["error"], each["instances"]) for each in attention["groups"]] == [("GatewayTimeout", 4)]
    assert SECRET not in str(attention)


def test_metrics_take_a_viewers_token_and_keep_names_as_text(incident, runtime):
    name = 'say "hi" \\ {审批}'
    runtime.publish(ORDER | {"name": name})
    runtime.create_instance(name)
    scraper = create_app(runtime).test_client()
    token = {
        "Authorization": f"Bearer {Accounts(runtime).create_token('prometheus', 'viewer', principal=ADMIN)}"
    }

    families = text_string_to_metric_families(scraper.get("/metrics", headers=token).text)

    samples = {
        (each.name.removeprefix("statedeck_"), *(each.labels[key] for key in sorted(each.labels))): each.value
        for family in families
        for each in family.samples
    }
    assert samples["instances", "open", "active", "1", name] == 1
    assert (samples["stuck_instances", "raised", "order"], samples["failures_total", "2", "order"]) == (5, 2)
    assert samples["workers_running",] == 0
    assert scraper.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401
