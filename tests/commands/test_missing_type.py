"""A version was stored where its command type was installed, and is opened where it is not."""

import pytest

from statedeck import WorkflowError, validate
from statedeck_web import create_app
from tests.commands.support import AT, PAID, declare, on_the_path
from tests.web.support import browser_on, words

MISSING = 'The command type "logbook" is not installed.'


@pytest.fixture
def uuid(project, order, sqlite_url, open_runtime):
    order["states"]["open"]["events"]["Pay"]["timeout"] = {"afterHours": 1}
    with on_the_path(project / "site"):
        runtime = open_runtime(sqlite_url)
        runtime.publish(order)
        return runtime.create_instance("order", PAID).uuid


@pytest.fixture
def runtime(uuid, sqlite_url, open_runtime):
    return open_runtime(sqlite_url)


def test_its_pages_open_and_say_what_is_missing(runtime, uuid):
    client = browser_on(create_app(runtime, open_to_hosts=[]))

    for url in ("/", "/workflows/order", "/workflows/order/design"):
        answer = client.get(url)
        assert (answer.status_code, "logbook" in answer.text, "not installed" in answer.text) == (
            200,
            True,
            True,
        )
    for url in (f"/instances/{uuid}", "/workflows/order/design?tab=simulate", "/attention"):
        assert client.get(url).status_code == 200


def test_the_designer_shows_its_config_as_it_was_written(runtime):
    client = browser_on(create_app(runtime, open_to_hosts=[]))

    page = client.page("/workflows/order/design?state=open&event=Pay")

    assert any('"book": "sales"' in words(each) for each in page.all("textarea"))


def test_an_event_that_reaches_it_rolls_back(runtime, uuid):
    with pytest.raises(WorkflowError, match=MISSING):
        runtime.trigger_event(uuid, "Pay")

    assert runtime.get_instance(uuid).current_state == "open"


def test_a_timeout_waits_for_a_process_that_has_it(
    project, runtime, uuid, clock, sqlite_url, open_runtime, book
):
    clock.advance(hours=2)
    runtime.process_expired_workflows()
    assert runtime.get_instance(uuid).current_state == "open"

    with on_the_path(project / "site"):
        open_runtime(sqlite_url).process_expired_workflows()

    assert (runtime.get_instance(uuid).current_state, len(book())) == ("paid", 1)


def test_validation_names_the_type_and_asks_for_no_python(order):
    (error,) = validate(order, known_commands=[]).errors

    assert error.location == AT
    assert error.message.endswith("If it is a command type, the package that provides it is not installed.")


DECORATED = "@dataclass(frozen=True, kw_only=True)\nclass Logbook(CommandType):\n    "
ABOUT = 'about = About("logbook", "Log", "Logs.")\n    '


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import its_driver", "No module named 'its_driver'"),
        ("class Logbook: ...", "does not extend statedeck.commands.CommandType"),
        ("class Logbook(CommandType): ...", "needs @dataclass"),
        (DECORATED + "book: str", 'needs about = About("logbook"'),
        (DECORATED + ABOUT + "book: set[int]", "the field book has a type that no field can have"),
        (DECORATED + ABOUT + "request: str", "call it request_"),
    ],
)
def test_a_broken_package_stops_only_its_own_commands(order, tmp_path, source, cause):
    imports = "from dataclasses import dataclass\nfrom statedeck.commands import About, CommandType\n"
    declare(tmp_path, imports + source, "Logbook")
    order["states"]["open"]["events"]["Pay"]["commands"].append({"name": "count", "set": {"n": "1"}})

    with on_the_path(tmp_path):
        (error,) = validate(order).errors

    assert (error.location, cause in error.message) == (AT, True)
