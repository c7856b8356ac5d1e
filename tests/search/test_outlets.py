"""Search as people meet it: the page, the downloads, the API and the command line."""

import csv
import io
import json
import tracemalloc
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

import pytest
from click.testing import CliRunner

from statedeck.cli import main
from statedeck.masking import MASK
from statedeck.operations.monitor.attention import cause_of
from statedeck.operations.search import Search
from statedeck.operations.search.downloads import download_instances
from statedeck_web import create_app
from statedeck_web.views import instances
from tests.web.support import signed_in, words

DIGITS = "9007199254740993"


def read_csv(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def link_named(page, name):
    return next(each.get("href") for each in page.all("a") if words(each) == name)


def listed(page):
    return [words(each) for each in page.all("tbody//a") if "key" in each.get("class", "")]


def test_a_large_number_typed_into_a_form_keeps_its_digits_everywhere(runtime, client):
    runtime.create_instance("shop", metadata={"id": int(DIGITS) - 1}, key="neighbour")
    typed = f'{{"id": {DIGITS}}}'
    form = client.page(link_named(client.page("/instances?workflow=shop"), "Start instance"))
    started = client.press(form, "Start instance", key="exact", context=typed, metadata=typed)

    page = client.page(f"/find?q=id:{DIGITS}")

    assert DIGITS in started.text
    assert listed(page) == ["exact"]
    (row,) = read_csv(client.get(link_named(page, "CSV")).data)
    (document,) = client.get(link_named(page, "JSON")).json
    assert row["context"] == row["metadata"] == f'{{"id":{DIGITS}}}'
    assert document["context"] == document["metadata"] == {"id": int(DIGITS)}


def test_a_date_filter_shows_exact_times_in_the_zone_that_it_names(runtime, clock, client):
    clock.advance(seconds=(datetime(2030, 8, 28, 16, tzinfo=UTC) - clock.now()).total_seconds())
    runtime.create_instance("shop", key="ORD-1")
    day = "/instances?startedFrom=2030-08-29&startedUntil=2030-08-29"

    page = client.page(f"{day}&zone=Asia/Tokyo")

    assert listed(page) == ["ORD-1"]
    assert page.text("list").endswith("2030-08-29 01:00")
    assert page.text("zone") == "Times are in Asia/Tokyo"
    assert listed(client.page(day)) == []


def test_the_form_sends_back_the_same_search_as_the_link_that_opened_it(runtime, client):
    runtime.create_instance("shop", key="ORD-1")
    page = client.page(
        "/instances?expiresFrom=2030-01-01T01:00:00.000Z&expiresUntil=2030-01-01T10:00:01%2B09:00"
    )

    _, fields = page.form("Filter")

    assert (fields["expiresFrom"], fields["expiresUntil"], fields["zone"]) == (
        "2030-01-01T01:00:00",
        "2030-01-01T01:00:01",
        "UTC",
    )
    assert listed(page) == ["ORD-1"]


def test_the_page_counts_all_matches_and_offers_them_to_a_batch(runtime, client, monkeypatch):
    for number in range(5):
        instance = runtime.create_instance("shop", key=f"K{number}")
        with suppress(RuntimeError):
            runtime.trigger_event(instance.uuid, "Pay", "crash" if number else None)
    cause = cause_of(runtime, instance).id

    page = client.page(f"/instances?cause={cause}&limit=3")
    last_page = client.page(link_named(page, "Next page"))

    assert page.text("cause") == "charge raised RuntimeError on Pay"
    assert (listed(page), listed(last_page)) == (["K4", "K3", "K2"], ["K1"])
    address = urlsplit(link_named(last_page, "Act on all 4 matching"))
    assert (address.path, parse_qsl(address.query)) == ("/batches/new", [("cause", cause)])
    monkeypatch.setattr(instances, "MOST_COUNTED", 3)
    assert client.page(page.url).text("matching") == "More than 3 instances"


def test_a_viewer_may_download_but_is_offered_no_action(runtime):
    runtime.create_instance("shop")
    viewer = signed_in(create_app(runtime), runtime, "vic", "viewer")

    page = viewer.page("/instances")

    assert "Act on" not in page.text()
    assert page.all("input[@type='checkbox']") == []
    assert len(read_csv(viewer.get(link_named(page, "CSV")).data)) == 1


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("olderThen=2d", 'Did you mean "olderThan"'),
        ("startedFrom=soon", '"soon"'),
        ("q=apiKey:1", "a secret"),
    ],
)
def test_a_mistake_is_an_error_on_the_page_and_before_a_download_starts(client, query, named):
    assert named in client.page(f"/instances?{query}", 400).text("refusal")
    for path in ("instances", "instances/count", "instances/download"):
        response = client.get(f"/api/{path}?{query}")
        assert (response.status_code, named in response.json["message"]) == (400, True)


def test_no_cell_is_a_formula_and_json_keeps_the_key_as_it_is(runtime, client):
    risky = ["=1+1", "+1", "-1", "@SUM(A1)", "  =1+1", "\uff1d1+1"]
    for key in [*risky, 'a";=1+1', "plain"]:
        runtime.create_instance("shop", {"note": "\n=1+1"}, key=key)

    rows = read_csv(client.get("/api/instances/download").data)[::-1]

    assert [row["key"] for row in rows] == [*(f"'{key}" for key in risky), 'a";=1+1', "plain"]
    assert json.loads(rows[0]["context"]) == {"note": "\n=1+1"}
    assert client.get("/api/instances/download?format=json").json[-1]["key"] == "=1+1"


def test_an_empty_download_is_still_a_valid_file(client):
    assert client.get("/api/instances/download?format=json").json == []
    assert client.get("/api/instances/download").text.startswith('\ufeff"uuid","key",')


@pytest.mark.parametrize("path", ["instances?", "instances/download?", "instances/download?format=json&"])
def test_secrets_are_masked_unless_an_admin_asks_which_is_audited(runtime, path):
    runtime.create_instance(
        "shop", {"a": {"apiKey": "hunter22"}, "error": "bad hunter22"}, {"cvv": "hunter22"}
    )
    app = create_app(runtime)
    reveals = "SELECT actor FROM statedeck_audit WHERE action = 'reveal'"
    author, admin = (signed_in(app, runtime, role, role) for role in ("author", "admin"))

    masked = admin.get(f"/api/{path}").text
    assert ("hunter22" in masked, masked.count(MASK)) == (False, 3)
    assert author.get(f"/api/{path}reveal=true").status_code == 403
    assert runtime.store.read(reveals) == []
    assert admin.get(f"/api/{path}reveal=true").text.count("hunter22") == 3
    assert runtime.store.read(reveals) == [("admin",)]


def test_a_download_is_whole_and_holds_few_large_instances_at_once(runtime):
    for _ in range(30):
        runtime.create_instance("shop", {"essay": "x" * 500_000})

    tracemalloc.start()
    try:
        size = sum(map(len, download_instances(runtime, Search(limit=1), "json")))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert size > 15_000_000
    assert peak < 6_000_000


def test_the_api_counts_up_to_a_cap(runtime, client):
    for number in range(3):
        runtime.create_instance("shop", metadata={"even": number % 2 == 0})

    assert client.get("/api/instances/count?metadata=even:true&most=2").json == {"count": 2, "hasMore": False}
    assert client.get("/api/instances/count?most=2").json == {"count": 2, "hasMore": True}


def test_the_command_line_filters_counts_and_prints_everything(runtime, database_url):
    for number in range(60):
        runtime.create_instance("shop", {"cvv": 1}, {"big": number > 4, "n": number}, key=f"K{number}")

    def run(*options):
        return CliRunner().invoke(main, ["list", "--db", database_url, *options])

    assert "K7 " in run("shop", "-m", "big:true", "-m", "n:7", "--version", "1").stdout
    assert run("-q", "big:true", "--count").stdout == "55\n"
    assert len(json.loads(run("--json").stdout)["items"]) == 50
    assert len(json.loads(run("--json", "--all", "--started-from", "2030-01-01").stdout)) == 60
    assert [row["context"] for row in read_csv(run("--csv").stdout_bytes)] == [f'{{"cvv":"{MASK}"}}'] * 60
    mistaken = run("--csv", "--older-than", "old")
    assert (mistaken.exit_code, mistaken.stdout, '"old"' in mistaken.stderr) == (1, "", True)
    assert run("--csv", "--limit", "5").exit_code == run("--csv", "--json").exit_code == 2
