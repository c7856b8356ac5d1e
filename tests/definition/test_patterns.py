"""A `pattern` in an event's `input` either works, or is refused for its real cause."""

import pytest

from statedeck import validate
from statedeck.definition.input_check import subject_faults
from tests.definition.test_extensions import with_event


@pytest.mark.parametrize(
    ("pattern", "fits", "does_not_fit"),
    [
        ("^.{1,2000}$", ["x", "😀" * 2000], ["", "x" * 2001, "a\nb"]),
        (r"^[\s\S]{0,65535}$", ["", "\n" * 65535], ["x" * 65536]),
        (r"^[^\]]{1500}$", ["x" * 1500], ["x" * 1499, "x" * 1501, "]" * 1500]),
        (r"^\p{L}{2000,}$", ["é" * 2000, "é" * 9000], ["é" * 1999, "1" * 2000]),
        (r"^\d{2,3}$", ["12", "123"], ["1", "1234", "ab", "12\n"]),
    ],
)
def test_a_run_of_one_kind_of_character_may_be_any_length(pattern, fits, does_not_fit):
    schema = {"pattern": pattern}

    assert validate(with_event(input=schema)).errors == []
    assert [subject_faults(schema, text) for text in fits] == [[]] * len(fits)
    assert all("must match the pattern" in subject_faults(schema, text)[0][1] for text in does_not_fit)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("^a.{1,2000}$", 'at most 1,000. For the length of a text, use "minLength" and "maxLength"'),
        ("^(a{100}){100}$", "at most 1,000"),
        ("^.{5,2}$", "smaller number first"),
        (r"\pL{900}\pL{900}", "too large"),
        ("^(?!a)", "lookahead"),
        ("(?<=a)b", "lookbehind"),
        (r"(a)\1", "backreferences"),
        ("(a", "missing )"),
        ("[z-a]", "z-a"),
    ],
)
def test_a_pattern_that_cannot_be_used_is_refused_for_its_own_cause(pattern, cause):
    (error,) = validate(with_event(input={"pattern": pattern})).errors

    assert cause in error.message
    assert ("lookahead" in error.message) == (cause in ("lookahead", "lookbehind", "backreferences"))
