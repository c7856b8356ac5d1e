"""The functions that know of wall clocks, holidays and active states."""

import pytest

from statedeck import MemoryStore, Runtime
from statedeck.definition.data_flow.rewriting import with_state_renamed
from statedeck.definition.expressions import Budget, Fault, Scope, parse
from tests.definition.test_trees import review


def value(text, **context):
    return parse(text).value(Scope(lambda name: context, Budget()))


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("at_time('2030-01-31', '17:00', 'Europe/Berlin')", "2030-01-31T16:00"),
        ("at_time('2030-07-31', '9:30', 'europe/berlin')", "2030-07-31T07:30"),
        ("at_time('2030-01-31T23:30:00Z', '17:00', 'Asia/Tokyo')", "2030-02-01T08:00"),
        ("at_time('2030-03-31', '02:30', 'Europe/Berlin')", "2030-03-31T01:30"),
        ("at_time('2030-10-27', '02:30', 'Europe/Berlin')", "2030-10-27T00:30"),
        # Over Independence Day and a weekend, both ways.
        ("add_business_days('2030-07-03T15:00:00Z', 2, 'US', 'America/New_York')", "2030-07-08T15:00"),
        ("add_business_days('2030-07-08T15:00:00Z', -2, 'us', 'America/New_York')", "2030-07-03T15:00"),
        ("add_business_days('2030-07-06T15:00:00Z', 0, 'US', 'UTC')", "2030-07-06T15:00"),
        ("add_business_days('2030-07-06', 1, 'US', 'UTC')", "2030-07-08T00:00"),
        # The clocks change on the Sunday.
        ("add_business_days('2030-03-29T08:00:00Z', 1, 'DE', 'Europe/Berlin')", "2030-04-01T07:00"),
        # Corpus Christi is a holiday only in some states.
        ("add_business_days('2030-06-19T08:00:00Z', 1, 'DE', 'Europe/Berlin')", "2030-06-20T08:00"),
        ("add_business_days('2030-06-19T08:00:00Z', 1, 'DE-BY', 'Europe/Berlin')", "2030-06-21T08:00"),
        # From a Thursday to a Sunday.
        ("add_business_days('2030-07-04T08:00:00Z', 1, 'IL', 'Asia/Jerusalem')", "2030-07-07T08:00"),
        # It is already Friday there.
        ("add_business_days('2030-07-04T23:00:00Z', 1, 'JP', 'Asia/Tokyo')", "2030-07-07T23:00"),
        ("add_business_days('2030-12-31T08:00:00Z', 1, 'GB', 'UTC')", "2031-01-02T08:00"),
    ],
)
def test_a_time_follows_the_wall_clock_and_the_calendar(text, utc):
    assert value(text) == f"{utc}:00+00:00"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("at_time(now, '5pm', 'UTC')", '"5pm" is not a time of day'),
        ("at_time(now, '17:00', 'Berlin')", 'Did you mean "Europe/Berlin"?'),
        ("add_business_days(now, 1, 'Germany', 'UTC')", "two-letter ISO code"),
        ("add_business_days(now, 1, 'XX', 'UTC')", '"XX" has no known holidays'),
        ("add_business_days(now, 1, 'DE-XX', 'UTC')", '"BY"'),
        ("add_business_days(now, 1.5, 'DE', 'UTC')", "whole number"),
        ("add_business_days(now, 2501, 'DE', 'UTC')", "limit of 2,500"),
        ("active(3)", "needs text"),
    ],
)
def test_a_wrong_argument_that_is_written_out_is_found_on_reading(text, words):
    with pytest.raises(Fault) as raised:
        parse(text)

    assert words in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        "at_time(context.a, '17:00', 'UTC')",
        "at_time('2030-01-01', context.a, 'UTC')",
        "at_time('2030-01-01', '17:00', context.a)",
        "add_business_days('2030-01-01', 1, context.a, 'UTC')",
        "add_business_days('2030-01-01', 1, 'DE-' + context.a, 'UTC')",
        "add_business_days('9999-12-31', 1, 'DE', 'UTC')",
    ],
)
def test_wrong_data_is_a_fault_that_does_not_quote_it(text):
    with pytest.raises(Fault) as raised:
        value(text, a="hunter2")

    assert "hunter2" not in str(raised.value)


def test_each_year_of_a_calendar_is_paid_for_once():
    expression = parse("add_business_days(context.day, 1, 'NO', 'UTC')")
    budget = Budget(25_000)

    def ask(year):
        return expression.value(Scope(lambda name: {"day": f"{year}-06-01"}, budget))

    assert len({ask(year) for year in (2030, 2031) * 50}) == 2
    with pytest.raises(Fault, match="over the limit"):
        ask(2032)


def test_active_sees_the_region_beside_it():
    runtime = Runtime(MemoryStore())
    runtime.register(review())
    uuid = runtime.create_instance("chart").uuid

    runtime.trigger_event(uuid, "Ask")
    assert list(runtime.get_instance(uuid).active_states) == ["asking", "testing"]
    runtime.trigger_event(uuid, "Pass")
    assert runtime.get_instance(uuid).current_state == "done"


def test_renaming_a_state_rewrites_only_what_active_is_given():
    template = "${active('old') and context.a == 'old'} old"

    assert with_state_renamed(template, "old", "it's", is_template=True) == (
        "${active(\"it's\") and context.a == 'old'} old"
    )
