"""One thing that an author did is one line of the comparison, in the designer's words."""

import pytest

from statedeck import load_definition, validate
from statedeck.design import compare
from statedeck.design import document as doc
from tests.design.documents import claim, dispatch, paths_in

SUBMIT = ("states", "new", "events", "Submit")
FIELDS, REQUIRED = (*SUBMIT, "input", "properties"), (*SUBMIT, "input", "required")
COMMANDS, BRANCHES = (*SUBMIT, "commands"), (*SUBMIT, "branches")
AMOUNT, REASON = {"type": "number", "minimum": 1}, {"enum": ["damaged", "late", "other"]}
KEEP = {"name": "keep", "set": {"amount": "subject.amount"}}
CALL = {"name": "call", "http": {"url": "https://pay.example.com/a", "json": {"amount": "${context.amount}"}}}
BIG, HUGE = ({"guard": {"name": when, "when": when}, "targetState": "review"} for when in ("1 > 2", "2 > 3"))
REFUND = {
    "name": "refund",
    "initialState": "new",
    "states": {
        "new": {
            "events": {
                "Submit": {
                    "input": {
                        "type": "object",
                        "properties": {"amount": AMOUNT, "reason": REASON},
                        "required": ["amount", "reason"],
                    },
                    "commands": [KEEP, CALL],
                    "branches": [BIG, HUGE],
                    "targetState": "paid",
                },
                "Drop": {"targetState": "paid"},
            }
        },
        "review": {"events": {"Approve": {"targetState": "paid"}}},
        "paid": {},
    },
}
NEW, REVIEW, PAID = REFUND["states"].values()
FORM = NEW["events"]["Submit"]["input"]


def told(*changes):
    document = doc.copy_of(REFUND)
    for path, value in zip(changes[::2], changes[1::2], strict=True):
        doc.remove(document, path) if value is None else doc.put(document, path, value)
    return [each.text for each in compare(load_definition(REFUND), load_definition(document)).differences]


@pytest.mark.parametrize(
    ("changes", "line"),
    [
        (
            [(*FIELDS, "reason", "enum"), ["wrong size", *REASON["enum"]]],
            'Field "reason" gains the choice "wrong size".',
        ),
        ([(*FIELDS, "reason", "enum"), ["late", "other"]], 'Field "reason" loses the choice "damaged".'),
        (
            [(*FIELDS, "reason", "enum"), ["other", "damaged", "late"]],
            'The choices of field "reason" are now in the order "other", "damaged", "late".',
        ),
        ([REQUIRED, ["reason"]], 'Field "amount" is now optional.'),
        ([(*FIELDS, "amount", "minimum"), 5], 'The minimum of field "amount" changes from 1 to 5.'),
        ([(*FIELDS, "amount", "title"), "Sum"], 'The label of field "amount" is now "Sum".'),
        (
            [(*FIELDS, "by"), {"type": "string", "maxLength": 9}, REQUIRED, ["by", "amount", "reason"]],
            'Field "by" (text, required, maximum length 9) is added.',
        ),
        (
            [(*FIELDS, "amount"), None, REQUIRED, ["reason"]],
            'Field "amount" (number, required, minimum 1) is removed.',
        ),
        (
            [FIELDS, {"sum": AMOUNT, "reason": REASON}, REQUIRED, ["sum", "reason"]],
            'Field "amount" is renamed to "sum".',
        ),
        (
            [FIELDS, {"reason": REASON, "amount": AMOUNT}],
            'The fields are now in the order "reason", "amount".',
        ),
        ([REQUIRED, ["reason", "amount"]], "The form is written another way, and asks for the same."),
        (
            [(*COMMANDS, 0, "set", "fee"), "2"],
            'Command "keep" now also sets fee to `2`.',
        ),
        (
            [(*COMMANDS, 0, "set", "amount"), "subject.amount * 2"],
            'Command "keep" now sets amount to `subject.amount * 2`, not `subject.amount`.',
        ),
        (
            [COMMANDS, [{"name": "flag", "set": {"seen": "true"}}, KEEP, CALL]],
            'Command "flag" (sets seen to `true`) is added, before "keep".',
        ),
        ([COMMANDS, [CALL]], 'Command "keep" (sets amount to `subject.amount`) is removed.'),
        ([COMMANDS, [CALL, KEEP]], 'The commands are now in the order "call", "keep".'),
        ([(*COMMANDS, 1, "name"), "charge"], 'Command "call" is renamed to "charge".'),
        (
            [(*COMMANDS, 1, "http", "json", "amount"), "${context.amount * 100}"],
            'The body.amount of command "call" changes '
            'from "${context.amount}" to "${context.amount * 100}".',
        ),
        (
            [(*COMMANDS, 1, "http", "headers"), {"X-Mode": "live"}],
            'The header X-Mode of command "call" is now "live".',
        ),
        ([BRANCHES, [HUGE]], 'The branch to "review" if `1 > 2` is removed.'),
        (
            [BRANCHES, [HUGE, BIG]],
            'The branches are now in the order "review" if `2 > 3`, "review" if `1 > 2`.',
        ),
        ([(*BRANCHES, 1, "targetState"), "new"], 'The branch if `2 > 3` now goes to "new", not "review".'),
        (
            [(*BRANCHES, 1, "guard"), {"name": "3 > 4", "when": "3 > 4"}],
            'The guard of the branch to "review" changes from `2 > 3` to `3 > 4`.',
        ),
        (
            [("states",), {"new": NEW, "paid": PAID, "review": REVIEW}],
            'The states are now in the order "new", "paid", "review".',
        ),
        (
            [("states", "new", "events"), dict(reversed(NEW["events"].items()))],
            'The events are now in the order "Drop", "Submit".',
        ),
        ([("states", "review", "events"), {"Grant": {"targetState": "paid"}}], 'Renamed from "Approve".'),
        ([("states", "paid", "metadata"), {"tags": ["a"]}], 'The metadata.tags is now ["a"].'),
    ],
)
def test_one_edit_is_one_line(changes, line):
    assert told(*changes) == [line]


def test_a_new_state_shows_its_forms_guards_and_what_its_commands_do():
    again = {
        "input": FORM,
        "guard": {"name": "isSmall", "when": "subject.amount < 5"},
        "commands": [KEEP, CALL],
        "targetState": "paid",
    }

    assert told(("states", "appeal"), {"events": {"Again": again}}) == [
        "State added.",
        'Event added: target "paid"; '
        'form "amount" (number, required, minimum 1), '
        '"reason" (required, choices "damaged", "late", "other"); '
        'guard "isSmall" (subject.amount < 5); '
        'commands "keep" (sets amount to `subject.amount`), '
        '"call" (POST https://pay.example.com/a, body {"amount": "${context.amount}"}).',
    ]


def test_a_change_at_the_end_of_a_long_text_is_not_cut_off():
    long = "https://pay.example.com/" + "a/" * 200
    old, new = (doc.copy_of(REFUND) for _ in range(2))
    doc.put(old, (*COMMANDS, 1, "http", "url"), long + "test")
    doc.put(new, (*COMMANDS, 1, "http", "url"), long + "live")

    (line,) = compare(load_definition(old), load_definition(new)).differences

    assert "a/test" in line.text and "a/live" in line.text


@pytest.mark.parametrize("original", [REFUND, claim(), dispatch()], ids=lambda each: each["name"])
def test_no_change_of_any_one_value_goes_untold(original):
    old, tried = load_definition(original), 0
    for path in paths_in(original):
        for value in (None, "closed", "1", 7, True, [], {}, ["a"], {"a": "1"}):
            document = doc.copy_of(original)
            doc.remove(document, path) if value is None else doc.put(document, path, value)
            if validate(document).valid and not (new := load_definition(document)).same_rules_as(old):
                tried += 1
                assert compare(old, new).differences and compare(new, old).differences, (path, value)
    assert tried > 40
