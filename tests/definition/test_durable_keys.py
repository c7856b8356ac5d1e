"""`http`, `start`, `join`, `schedule` and `transactional`, as the validator and the model see them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from statedeck import load_definition, validate
from statedeck.definition import Schedule, Secret, format_schema, parse_template, read_text
from statedeck.definition.expressions import Fault, parse
from tests.definition.test_extensions import GO, variants_of, warnings_of, with_event, workflow
from tests.design.documents import dispatch

URL = "https://a.example"
COMMAND = (*GO, "commands", 0)


def with_command(**keys):
    return with_event(commands=[{"name": "c", **keys}])


def command_of(**keys):
    return load_definition(with_command(**keys)).states["a"].events["Go"].commands[0]


def only_error(document):
    (error,) = validate(document).errors
    return error


def opening(*commands, **state):
    on_enter = {"commands": [{"name": "c", **each} for each in commands]}
    return workflow({"a": {"onEnter": on_enter, "events": {"Go": {"targetState": "z"}}, **state}})


def test_a_workflow_with_every_key_needs_no_handler_and_gives_no_finding():
    result = validate(dispatch(), known_commands=[], known_guards=[])
    definition = load_definition(dispatch())

    assert result.errors + result.warnings == []
    assert definition.command_names == set()
    assert definition.states["sending"].join_event.join == "all"
    assert str(definition.schedule) == "At 06:30 on Monday (Europe/Oslo)"


def test_a_call_is_a_get_unless_it_has_a_body_and_null_is_a_body():
    calls = [
        command_of(http={"url": f" {URL} ", **more}).config
        for more in ({}, {"json": None}, {"method": "put"})
    ]

    assert [(call.verb, call.json is not None) for call in calls] == [
        ("GET", False),
        ("POST", True),
        ("PUT", False),
    ]
    assert calls[0].url.parts == (URL,)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("a${context.b}c${ now }", ("a", parse("context.b"), "c", parse("now"))),
        ("${ {'a': '}'} }", (parse("{'a': '}'}"),)),
        ("$5 {x} $${literal}", ("$5 {x} ${literal}",)),
        ("Bearer ${secret.shop_1}", ("Bearer ", Secret("SHOP_1"))),
        ("", ()),
    ],
)
def test_a_template_is_split_into_text_expressions_and_secrets(text, parts):
    assert parse_template(text).parts == parts


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["$", "{", "}", "${", "'", '"', "\\", "now", "secret.A", " "])).map("".join))
def test_any_text_is_a_template_or_a_fault_and_its_escaped_form_is_itself(text):
    try:
        assert "" not in parse_template(text).parts
    except Fault as fault:
        assert "${" in str(fault)
    assert "".join(parse_template(text.replace("${", "$${")).parts) == text


@pytest.mark.parametrize(
    ("call", "place", "words"),
    [
        ({"url": "a.example/x"}, ["url"], 'starts with "https://"'),
        ({"url": "file:///x"}, ["url"], 'starts with "https://"'),
        ({"url": "${context.url}"}, ["url"], "written out"),
        ({"url": "https://${context.host}/x"}, ["url"], "cannot come from an expression"),
        ({"url": URL + "${context.path}"}, ["url"], 'end them with "/"'),
        ({"url": "https://me:pw@a.example"}, ["url"], "user or password"),
        ({"url": "https://a.example:99999/"}, ["url"], "is not a host"),
        ({"url": "https:///x"}, ["url"], "is not a host"),
        ({"url": URL + "/a b"}, ["url"], "%20"),
        ({"url": URL + "/${context.a"}, ["url"], "never closed"),
        ({"url": URL + "/${contxt.a}"}, ["url"], 'Did you mean "context"'),
        ({"url": URL + "/${item}"}, ["url"], "no item here"),
        ({"url": URL + "/?k=${secret.K}"}, ["url"], "only in a header"),
        ({"json": {"a": ["${secret.K}"]}}, ["json", "a", 0], "only in a header"),
        ({"json": {"${now}": 1}}, ["json", "${now}"], "key cannot hold an expression"),
        ({"json": {}, "method": "get"}, ["json"], "GET has no body"),
        ({"method": "PSOT"}, ["method"], 'Did you mean "POST"'),
        ({"headers": {"A": "${lower(secret.K)}"}}, ["headers", "A"], "stands alone"),
        ({"headers": {"A:": "1"}}, ["headers", "A:"], "no space or colon"),
        ({"headers": {"A": "1\r\nB: 2"}}, ["headers", "A"], "one line"),
        ({"headers": {"A": 1}}, ["headers", "A"], "Put it in quotes"),
        ({"headers": {"A": "1", "a": "2"}}, ["headers", "a"], "twice"),
        ({"headers": {"HOST": "b.example"}}, ["headers", "HOST"], "itself"),
        ({"timeoutSeconds": 301}, ["timeoutSeconds"], "limit of 300 seconds"),
        ({"body": {}}, ["body"], '"json"'),
    ],
)
def test_a_faulty_call_is_refused_at_its_place(call, place, words):
    error = only_error(with_command(http={"url": URL, **call}))

    assert error.location == (*COMMAND, "http", *place)
    assert words in error.message


@pytest.mark.parametrize(
    ("document", "place", "words"),
    [
        (with_command(start={}), (*COMMAND, "start", "workflow"), "required"),
        (with_command(start={"workflow": "x", "forEach": "3"}), (*COMMAND, "start", "forEach"), "a list"),
        (with_command(start={"workflow": "x", "forEach": "item"}), (*COMMAND, "start", "forEach"), "no item"),
        (
            with_command(start={"workflow": "x", "context": {"a": "item"}}),
            (*COMMAND, "start", "context", "a"),
            '"forEach"',
        ),
        (with_command(set={}, http={"url": URL}), COMMAND, "one thing"),
        (with_command(http={"url": URL}, transactional=True), (*COMMAND, "transactional"), "rolled back"),
        (with_event(join="ALL"), (*GO, "join"), 'Did you mean "all"'),
        (with_event(join="all", timeout={"afterDays": 1}), GO, "a second event"),
        (
            workflow({"a": {"events": {name: {"join": "any", "targetState": "z"} for name in "XY"}}}),
            ("states", "a"),
            "one join event",
        ),
        (
            workflow({"a": {}}, events={"X": {"join": "all", "targetState": "z"}}),
            ("events", "X", "join"),
            "root event cannot have a join",
        ),
        (workflow({"a": {}}, schedule="@daily"), ("schedule",), '{"cron": "@daily"}'),
    ],
)
def test_a_faulty_start_join_or_command_is_refused_at_its_place(document, place, words):
    error = only_error(document)

    assert error.location == place
    assert words in error.message


@pytest.mark.parametrize(
    ("cron", "zone", "read"),
    [
        (" @Daily ", "utc", Schedule("0 0 * * *", "UTC")),
        ("hourly", "Z", Schedule("0 * * * *", "UTC")),
        (
            "0  9, 17 ? * monday-Friday",
            "america/new york",
            Schedule("0 9,17 * * MON-FRI", "America/New_York"),
        ),
        ("0 9 1 september sat-sun", " Europe/Oslo", Schedule("0 9 1 SEP SAT-7", "Europe/Oslo")),
    ],
)
def test_a_schedule_is_read_as_people_type_it(cron, zone, read):
    assert load_definition(workflow({"a": {}}, schedule={"cron": cron, "timezone": zone})).schedule == read


@pytest.mark.parametrize(
    ("key", "text", "words"),
    [
        ("cron", "0 0 9 * * *", "no field for seconds"),
        ("cron", "every day", "five fields, not 2"),
        ("cron", "@reboot", '"@hourly"'),
        ("cron", "0 24 * * *", 'The hour cannot be "24". It takes 0 to 23'),
        ("cron", "0 0 30 2 *", "a day that the month has"),
        ("cron", "0 0 */31 2 MON#5", "No date matches"),
        ("cron", "1," * 500, "over the limit"),
        ("timezone", "Berlin", 'Did you mean "Europe/Berlin"'),
        ("timezone", "Europe/Berln", 'Did you mean "Europe/Berlin"'),
        ("timezone", "UTC+2", "daylight saving"),
        ("timezone", "localtime", "not a time zone"),
    ],
)
def test_a_faulty_schedule_says_what_to_write(key, text, words):
    error = only_error(workflow({"a": {}}, schedule={"cron": "@daily", key: text}))

    assert error.location == ("schedule", key)
    assert words in error.message


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from(
            [
                "*",
                "1",
                "31",
                "L",
                "LW",
                "5L",
                "1#2",
                "1-5",
                "*/7",
                "L/2",
                "1,L",
                "L-2",
                "MON",
                "FEB",
                "²",
                "-",
                "/",
            ]
        ),
        min_size=5,
        max_size=5,
    )
)
def test_any_cron_is_refused_or_can_be_put_in_words(fields):
    document = workflow({"a": {}}, schedule={"cron": " ".join(fields)})

    assert not validate(document).valid or str(load_definition(document).schedule).endswith("(UTC)")


def test_a_join_warns_unless_a_start_can_come_before_it():
    start = {"commands": [{"name": "s", "start": {"workflow": "x"}}]}
    join = {"Go": {"join": "all", "targetState": "z"}}

    assert warnings_of(workflow({"a": {"events": join}})) == [("join-without-start", (*GO, "join"))]
    assert warnings_of(with_event(join="all", **start)) == [("join-without-start", (*GO, "join"))]
    assert warnings_of(workflow({"a": {"onEnter": start, "events": join}})) == []
    assert warnings_of(workflow({"a": {"events": {"More": start, **join}}})) == []


def test_a_join_warns_of_a_guard_and_of_reading_its_subject_as_an_object():
    document = opening({"start": {"workflow": "x"}})
    document["states"]["a"]["events"]["Go"] |= {"join": "any", "guard": {"name": "g", "when": "subject.ok"}}

    assert warnings_of(document) == [("guarded-join", (*GO, "guard")), ("join-subject", (*GO, "join"))]


@pytest.mark.parametrize(
    ("call", "codes"),
    [
        ({"headers": {"X-Api-Key": "abc"}}, ["written-credential"]),
        ({"headers": {"Authorization": "Bearer ${secret.A}", "Accept": "text/csv"}}, []),
        ({"url": URL + "/{context.id}"}, ["plain-placeholder"]),
        ({"json": ["{{ subject.id }}"]}, ["plain-placeholder"]),
        ({"json": ["$${subject.id}", "{name}"]}, []),
    ],
)
def test_a_call_warns_of_what_would_be_sent_as_written(call, codes):
    assert [code for code, _ in warnings_of(with_command(http={"url": URL, **call}))] == codes


@pytest.mark.parametrize(
    ("document", "lacks"),
    [
        (opening({"set": {"n": "context.n + 1"}}), True),
        (opening({"http": {"url": URL + "/${context['n']}"}}), True),
        (opening({"start": {"workflow": "x", "forEach": "context.n"}}), True),
        (opening(events={"Go": {"timeout": {"at": "context.n"}, "targetState": "z"}}), True),
        (opening({"set": {"n": "context.n + 1"}}, context={"n": 0}), False),
        (opening({"set": {"m": "context.n if has(context.n) else 0"}}), False),
        (opening({"http": {"url": URL, "saveAs": "n"}}, {"set": {"m": "context.n"}}), False),
        (opening({}, {"set": {"m": "context.n"}}), False),
    ],
)
def test_a_schedule_warns_if_the_first_steps_surely_need_a_context(document, lacks):
    assert warnings_of(document) == []
    assert warnings_of(document | {"schedule": {"cron": "@daily"}}) == lacks * [
        ("schedule-needs-context", ("schedule",))
    ]


def test_a_workflow_that_always_starts_itself_is_a_warning():
    assert [code for code, _ in warnings_of(opening({"start": {"workflow": "w"}}))] == ["endless-start"]
    assert warnings_of(opening({"start": {"workflow": "w", "forEach": "context.parts"}})) == []


def test_the_editor_schema_and_the_validator_agree_on_the_shape_of_these_keys():
    schema = Draft202012Validator(format_schema())
    # A schema cannot follow names or read expressions.
    beyond_a_schema = ("is not a state", "no item here", "A header is named")

    for document in [dispatch(), *variants_of(dispatch())]:
        errors = validate(document).errors
        if not any(words in error.message for error in errors for words in beyond_a_schema):
            assert schema.is_valid(document) == (not errors), (errors, document)


def test_a_url_needs_no_quotes_inside_yaml_brackets():
    source = read_text("http: {url: https://a.example:8443/x?y=1#z, at: 09:00}", "yaml")

    assert source.data == {"http": {"url": "https://a.example:8443/x?y=1#z", "at": "09:00"}}


@pytest.mark.parametrize(
    "text", ["cron: */5 * * * *", "cron: * * * * *", "s: {cron: @daily}", "h: {url: https://a/${now}}"]
)
def test_yaml_that_needs_quotes_says_so(text):
    assert "in quotes" in read_text(text, "yaml").errors[0].message
