"""Reading definitions from JSON and YAML text, as people and their editors write it."""

import time

import pytest

from statedeck import load_definition, validate
from statedeck.definition import read_text

JSON = """{
  "name": "order",
  "initialState": "new",
  "states": {
    "new": {"events": {"Pay": {"targetState": "paid"}}},
    "paid": {}
  }
}
"""
YAML = """name: order
initialState: new
states:
  new:
    events:
      Pay: {targetState: paid}
  paid: {}
"""


def only_error(text, syntax=None):
    [error] = validate(read_text(text, syntax)).errors
    return error


@pytest.mark.parametrize(("suffix", "text"), [(".json", JSON), (".yaml", YAML), (".YML", YAML), ("", YAML)])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, suffix, text):
    path = tmp_path / f"order{suffix}"
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))

    assert load_definition(path).source == load_definition(read_text(JSON)).source


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("text", "line"), [(JSON, 5), (YAML, 6)])
def test_a_finding_gives_the_line_of_its_value(text, line, newline):
    typo = text.replace('"paid"}', '"payed"}').replace("paid}", "payed}").replace("\n", newline)

    error = only_error("\ufeff" + typo)

    assert (error.path, error.line) == ("states.new.events.Pay.targetState", line)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (JSON.replace('"paid": {}', '"paid": {},'), 7, "remove the comma before }"),
        (JSON.replace('"order"', "'order'"), 2, "double quotes"),
        (JSON.replace('"order"', "“order”"), 2, "double quotes"),
        (JSON.replace('"new",', '"new", // first'), 3, "JSON has no comments"),
        (JSON.replace('"order",', '"order"'), 3, "expecting ','"),
        (JSON.replace('  "states"', '\u00a0 "states"'), 4, "U+00A0 looks like a space"),
        (JSON.rstrip()[:-1], 8, "ends too early"),
        (YAML.replace("  paid", "\tpaid"), 7, "spaces, not tabs"),
        (YAML.replace("name: order", "name: order: 1"), 1, "mapping values are not allowed"),
        (YAML.replace("{}", "*missing"), 7, "no finished anchor"),
        (YAML.replace("{}", "!!python/object:os.system {}"), 7, "has no meaning"),
        (YAML.replace("paid: {}", "paid: \x01"), 7, "not valid YAML"),
        (YAML + "---\n" + YAML, 8, "second document"),
        (YAML.replace("new\n", "né\n").encode("latin-1"), 2, "not UTF-8"),
    ],
)
def test_broken_text_gives_its_line_and_its_cause(text, line, cause):
    error = only_error(text)

    assert cause in error.message
    assert error.line == line


@pytest.mark.parametrize("text", ["", " \n", "\ufeff", "# only a comment\n"])
def test_text_with_nothing_in_it_is_called_empty(text):
    assert only_error(text).message == "The definition is empty."


@pytest.mark.parametrize("name", ["missing.json", ".", "a\x00b.json"])
def test_a_path_that_cannot_be_read_is_a_finding(tmp_path, name):
    [error] = validate(tmp_path / name).errors

    assert error.message.startswith("Cannot read")


@pytest.mark.parametrize(
    ("text", "line"),
    [(JSON.replace('"paid": {}', '"paid": {},\n"p\\u0061id": {}'), 7), (YAML + "  paid: {}\n", 8)],
)
def test_a_key_given_twice_is_reported_at_the_second(text, line):
    error = only_error(text)

    assert (error.path, error.line) == ("states.paid", line)
    assert "given twice" in error.message


@pytest.mark.parametrize("directive", ["", "%YAML 1.1\n---\n", "%YAML 1.2\n---\n"])
def test_yaml_keeps_words_dates_and_keys_as_they_were_written(directive):
    text = "on: no\nNO: off\n404: 2030-01-01\ntrue: 12:30\nsign: 👍\nquoted: '1'\nplain: [1, 1.5, true, ~]\n"

    assert read_text(directive + text).data == {
        "on": "no",
        "NO": "off",
        "404": "2030-01-01",
        "true": "12:30",
        "sign": "👍",
        "quoted": "1",
        "plain": [1, 1.5, True, None],
    }


def test_yaml_can_share_and_merge_parts():
    source = read_text("a: &base {x: 1, y: 2}\nb: *base\nc: {y: 3, <<: *base}\nd: {<<: *base, y: 4}\n")

    assert source.errors == []
    assert [source.data[key] for key in "bcd"] == [{"x": 1, "y": y} for y in (2, 3, 4)]


@pytest.mark.parametrize(
    "text",
    [
        JSON.replace('"paid": {}', '"paid": {"context": {"rate": NaN}}'),
        JSON.replace('"paid": {}', '"paid": {"context": {"rate": 1e999}}'),
        JSON.replace('"paid": {}', '"paid": {"context": {"rate": "\\ud800"}}'),
        YAML.replace("{}", "{context: {rate: .nan}}"),
    ],
)
def test_what_a_parser_allows_but_json_cannot_hold_is_refused(text):
    assert only_error(text).path == "states.paid.context.rate"


ALIAS_BOMB = "l0: &l0 [x]\n" + "".join(f"l{n}: &l{n} [{f'*l{n - 1},' * 9}]\n" for n in range(1, 30))
ALIAS_TOWER = "l0: &l0 []\n" + "".join(f"l{n}: &l{n} [*l{n - 1}]\n" for n in range(1, 70))


@pytest.mark.parametrize(
    ("text", "syntax", "limit"),
    [
        pytest.param(ALIAS_BOMB, "yaml", "limit of 2 MB", id="alias bomb"),
        pytest.param(ALIAS_TOWER, "yaml", "limit of 64", id="deep through aliases"),
        pytest.param("[" * 500_000, "yaml", "limit of 64", id="deep yaml"),
        pytest.param("[" * 500_000, "json", "limit of 64", id="deep json"),
        pytest.param('{"a":' * 65 + "1" + "}" * 65, "json", "limit of 64", id="just too deep"),
        pytest.param(JSON + " " * 2**21, "json", "limit of 2 MB", id="large"),
        pytest.param("[" + "9" * 5_000 + "]", "json", "too many digits", id="long json number"),
        pytest.param("a: " + "9" * 5_000, "yaml", "too many digits", id="long yaml number"),
    ],
)
def test_oversized_text_is_refused_quickly_by_naming_the_limit(text, syntax, limit):
    started = time.process_time()

    errors = validate(read_text(text, syntax)).errors

    assert any(limit in error.message for error in errors)
    assert time.process_time() - started < 1


@pytest.mark.parametrize("syntax", ["json", "yaml"])
def test_sixty_four_levels_are_allowed(syntax):
    def nested(levels):
        lists = levels - 4
        return JSON.replace('"paid": {}', f'"paid": {{"context": {{"a": {"[" * lists}{"]" * lists}}}}}')

    assert validate(read_text(nested(64), syntax)).valid
    assert "limit of 64" in only_error(nested(65), syntax).message
