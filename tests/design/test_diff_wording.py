"""The comparison says a field's rename once, and reads as a sentence on the page."""

from statedeck import load_definition
from statedeck.design import compare
from statedeck_web import create_app
from tests.runtime.test_migrating_kept_forms import refund
from tests.web.support import browser_on, words


def told(old, new):
    return [each.text for each in compare(load_definition(old), load_definition(new)).differences]


def test_what_only_follows_a_renamed_field_is_no_change_of_its_own():
    assert told(refund("total"), refund("amount")) == ['Field "total" is renamed to "amount".']


def test_a_reader_that_changes_as_well_is_told_as_it_was_written():
    _, guard = told(refund("total"), refund("amount", when="context.request.amount <= 800"))

    assert "context.request.total <= 500" in guard
    assert "context.request.amount <= 800" in guard


def test_a_reader_that_was_left_behind_is_not_said_to_have_changed():
    assert len(told(refund("total"), refund("amount", when="context.request.total <= 500"))) == 1


def test_one_hour_is_singular():
    def waiting(hours):
        return refund(events={"Lapse": {"timeout": {"afterHours": hours}, "targetState": "paid"}})

    assert told(waiting(48), waiting(1)) == ["The timeout changes from 48 hours to 1 hour."]


def test_a_page_shows_expressions_as_code(runtime):
    for when in ("1 < 2", "'<b>' < 'c'"):
        runtime.publish(refund(events={"Go": {"guard": {"name": when, "when": when}, "targetState": "paid"}}))

    page = browser_on(create_app(runtime, open_to_hosts=[])).page("/workflows/refund/migrate?from=1&to=2")

    assert [words(each) for each in page.all("ul[@aria-label='Changes']//code")] == ["1 < 2", "'<b>' < 'c'"]
