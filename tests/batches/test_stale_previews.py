"""A preview says when it no longer tells what a run would do, and a migration can be planned again."""

import pytest

from statedeck.operations import batches
from statedeck_web import create_app
from tests.batches.support import second_version
from tests.web.support import Page, browser_on


@pytest.fixture
def client(shop):
    return browser_on(create_app(shop.runtime, open_to_hosts=[]))


@pytest.fixture
def orders(shop):
    uuids = shop.start(4)
    shop.runtime.publish(second_version())
    return uuids


def dry_run(client, shop, url="/workflows/order/migrate", **typed):
    page = Page(client.press(client.page(url), "Dry run", reason="A shorter wait", **typed))
    shop.work(batches.list_batches(shop.runtime).batches[0])
    return page.url


def warning(client, url):
    page = client.page(url)
    return page.text("stale") if page.all("*[@id='stale']") else None


def test_a_dry_run_says_how_many_instances_have_changed_since(client, shop, orders):
    url = dry_run(client, shop)
    assert warning(client, url) is None

    for uuid in orders[:3]:
        shop.runtime.trigger_event(uuid, "Note")

    assert "3 instances have changed since, and would be skipped" in warning(client, url)
    assert client.get(f"/api/batches/{url.split('/')[-1]}").json["staleness"]["changed"] == 3


def test_a_dry_run_says_when_more_have_come_due(client, shop, orders, clock):
    url = dry_run(client, shop)
    clock.advance(hours=23)
    assert warning(client, url) is None

    clock.advance(hours=1)

    assert "more may be due at once" in warning(client, url)


def test_a_dry_run_says_that_a_newer_version_has_been_published(client, shop, orders, clock):
    url = dry_run(client, shop)
    clock.advance(minutes=1)

    shop.runtime.publish(second_version() | {"description": "Mended"})

    assert "v3 has been published since" in warning(client, url)
    assert warning(client, dry_run(client, shop, "/workflows/order/migrate?from=1&to=2")) is None


def test_what_a_trial_did_does_not_make_its_preview_stale(client, shop, orders):
    url = dry_run(client, shop)

    shop.run(batches.list_batches(shop.runtime).batches[0], "try", count=2)

    assert warning(client, url) is None


@pytest.mark.parametrize(
    "mapping",
    [{"open": "waiting", "held": "open"}, {"open": "", "held": ""}, {"open": "open", "held": "waiting"}],
)
def test_planning_again_starts_from_the_same_mapping_and_reason(client, shop, orders, mapping):
    url = dry_run(client, shop, **{f"map.{old}": new for old, new in mapping.items()})
    (again,) = [link for link in client.page(url).links() if "/migrate" in link]

    page = client.page(again)

    chosen = {
        select.get("name").removeprefix("map."): "".join(
            o.get("value") for o in select.iterfind("*[@selected]")
        )
        for select in page.all("form[@id='mapping']//select")
    }
    assert (chosen, page.form("Dry run")[1]["reason"]) == (mapping, "A shorter wait")
