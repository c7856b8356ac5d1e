"""Importing an XState machine from JavaScript or TypeScript."""

import json
import random

import pytest

from statedeck import WorkflowDefinitionError, validate
from statedeck.formats import import_definition
from statedeck.formats.report import changes_behaviour

DOOR = {"id": "door", "initial": "shut", "states": {"shut": {"on": {"OPEN": "open"}}, "open": {}}}
CONFIG = "{ id: 'door', initial: 'shut', states: { shut: { on: { OPEN: 'open' } }, open: {}, }, }"


def as_json(config):
    return import_definition(json.dumps(config)).document


def shut(body, before=""):
    """A door whose state "shut" is on line 3."""
    states = f"states: {{\nshut: {body},\nopen: {{}} }}"
    return import_definition(f"{before}\ncreateMachine({{ id: 'door', initial: 'shut', {states} }})")


def door_with(body):
    return as_json(DOOR | {"states": {"shut": body, "open": {}}})


@pytest.mark.parametrize(
    "filename", ["door.ts", "door.js", "door.mjs", "DOOR.TSX", "door.jsx", "door.txt", None]
)
@pytest.mark.parametrize(
    "text",
    [
        f"import {{ createMachine }} from 'xstate';\nexport const door = createMachine({CONFIG});",
        f"createMachine<Ctx, Ev>({CONFIG} as const)",
        f"export default setup({{ types: {{ context: {{}} as Ctx }} }}).createMachine({CONFIG})",
        f"const door = XState.Machine(\n{CONFIG})",
        f"import {{ createMachine as make }} from 'xstate'\nmake({CONFIG})",
        f"const config = {CONFIG} satisfies Config\nconst door = createMachine(config)",
        f"function App() {{\n  const d = use(createMachine({CONFIG}));\n  return <p>{{d}}</p>\n}}",
        f"module.exports = {CONFIG};",
        f"// A door.\n{CONFIG}",
        f"{CONFIG};",
        CONFIG,
        f"\ufeff/* A door */ createMachine({CONFIG})\r\n",
    ],
)
def test_each_way_of_writing_a_machine_gives_what_its_json_does(text, filename):
    assert import_definition(text, filename) == (as_json(DOOR), "XState", [])


def test_code_in_a_fence_is_read():
    assert import_definition(f"```ts\ncreateMachine({CONFIG})\n```\n").document == as_json(DOOR)


@pytest.mark.parametrize(
    ("before", "body", "meant"),
    [
        ("enum E { Open = 'OPEN' }", "{ on: { [E.Open]: `op${'en'}` } }", {"on": {"OPEN": "open"}}),
        (
            "const E = Object.freeze({ A: 'a' })",
            "{ on: { [E['A'] + '.b']: 'open' } }",
            {"on": {"a.b": "open"}},
        ),
        ("const on = { A: 'open' }", "{ on }", {"on": {"A": "open"}}),
        ("const o = { A: 'shut' }", "{ on: { ...o, A: 'open' } }", {"on": {"A": "open"}}),
        ("const a = ['x', 'y']", "{ entry: a[1] }", {"entry": "y"}),
        ("const a = ['x']", "{ entry: [...a, 'y'] }", {"entry": ["x", "y"]}),
        ("", r"{ on: { 'it\'s \u{e9}\ud83d\ude00': 'open' } }", {"on": {"it's é😀": "open"}}),
        ("", "{ on: { A: 'open', B: undefined } }", {"on": {"A": "open", "B": None}}),
        ("const S = 1_000", "{ after: { [5 * 60 * S]: 'open' } }", {"after": {"300000": "open"}}),
        (
            "",
            "{ entry: { type: 'log', params: { n: -1.5 } } }",
            {"entry": {"type": "log", "params": {"n": -1.5}}},
        ),
    ],
)
def test_what_the_file_writes_out_is_read_with_nothing_to_report(before, body, meant):
    imported = shut(body, before)

    assert imported.document == door_with(meant)
    assert [entry for entry in imported.report if changes_behaviour(entry)] == []


def test_setup_gives_delays_and_guards_on_states():
    imported = import_definition(
        """
        const base = setup({
          delays: { soon: 2000, later: () => 60_000 },
          guards: { isOpen: stateIn('open') },
          actions: { ring() {} },
        })
        base.createMachine({ id: 'door', initial: 'shut', context: () => ({ rings: 0 }), states: {
          shut: { after: { soon: 'open', later: { guard: not('isOpen'), target: 'open' } } },
          open: {},
        }})
        """
    )
    never = {"type": "not", "guards": [{"type": "stateIn", "stateValue": "open"}]}
    body = {"after": {"2000": "open", "60000": {"guard": never, "target": "open"}}}

    assert imported.document == as_json(
        DOOR | {"context": {"rings": 0}, "states": {"shut": body, "open": {}}}
    )
    assert [entry.line for entry in imported.report if '"ring"' in entry.message] == [5]


def test_code_becomes_handlers_to_supply():
    imported = shut(
        """{ entry: [assign({ n: 1 }), assign({ n: 2 }), count], exit() {},
        on: { OPEN: { guard: ({ context }) => context.ok, target: 'open', actions: [count, imported] } } }""",
        before="const count = assign({ n: ({ context }) => context.n + 1 })",
    )
    opening = {"guard": "shut.OPEN.guard", "target": "open", "actions": ["count", "imported"]}
    entry = ["shut.entry.assign", "shut.entry.assign.2", "count"]

    assert imported.document == door_with({"entry": entry, "exit": "shut.exit", "on": {"OPEN": opening}})
    assert [each.line for each in imported.report if "to supply" in each.message] == [1, 3, 3, 3, 4, 4]


@pytest.mark.parametrize(
    ("before", "body", "line", "words"),
    [
        ("", "makeStep('a')", 3, 'the state "shut" is empty'),
        ("", "{ on: { ...shared } }", 3, "what it adds was left out"),
        ("", "{ on: handlers() }", 3, "states.shut.on was left out"),
        ("", "{ on: { A: () => 'open' } }", 3, "states.shut.on.A was left out"),
        ("", "{ on: { [Events.OPEN]: 'open' } }", 3, 'taken to be "OPEN"'),
        ("", "{ on: { A: { target: States.open } } }", 3, 'taken to be "open"'),
        ("", "{ after: { LATER: 'open' } }", 3, '"LATER"'),
        ("const a = b, b = a", "a", 3, "is empty"),
        ("const s = { on: {} }; s.on.A = 'open'", "s", 1, 'This changes "s"'),
        ("createMachine({ states: { a: {} } });", "{}", 1, "This machine was left out"),
    ],
)
def test_what_cannot_be_read_is_reported_with_its_line(before, body, line, words):
    [entry] = [entry for entry in shut(body, before).report if words in entry.message]

    assert entry.line == line
    assert changes_behaviour(entry)


@pytest.mark.parametrize("target", ["`#door.${States.open}`", "'#door.' + States.open", "to"])
def test_a_name_from_another_file_is_guessed_inside_a_longer_one_too(target):
    imported = shut(f"{{ on: {{ OPEN: {target} }} }}", before="const to = `#${'door'}.${States.open}`")

    assert imported.document == as_json(DOOR)
    assert ['taken to be "open"' in entry.message for entry in imported.report] == [True]


@pytest.mark.parametrize(
    "text",
    [
        f"class Door {{\nconfig = {CONFIG}\nmachine = createMachine(this.config) }}",
        f"\nconst config = () => ({CONFIG})\ncreateMachine(config())",
        f"\nconst config = {CONFIG}\nexport const make = (given = config) => createMachine(given)",
        f"\nconst config = {CONFIG}\ncreateMachine(Object.assign({{}}, config))",
    ],
)
def test_a_config_that_reaches_the_call_through_code_is_taken_as_a_guess(text):
    imported = import_definition(text, "door.ts")

    assert imported.document == as_json(DOOR)
    assert [(entry.line, changes_behaviour(entry)) for entry in imported.report] == [(3, True)]
    assert "the object on line 2" in imported.report[0].message


def test_a_machine_with_events_and_no_states_reads_as_its_json_does():
    imported = import_definition("createMachine({ id: 'count', on: { ADD: { actions: 'add' } } })")

    assert imported.document == as_json({"id": "count", "on": {"ADD": {"actions": "add"}}})


@pytest.mark.parametrize(
    ("code", "reenters"),
    [
        ("createMachine(config, { actors: {} })", False),
        ("createMachine(config, { services: {} })", True),
        ("createMachine(config).withConfig({})", True),
        ("createModel({}).createMachine(config)", True),
    ],
)
def test_code_that_only_version_4_has_selects_its_rule_for_entering_again(code, reenters):
    text = f"const config = {{ initial: 'a', states: {{ a: {{ on: {{ GO: 'a' }} }} }} }}\n{code}"

    assert import_definition(text).document["states"]["a"]["events"]["GO"].get("reenter", True) is reenters


def test_the_largest_machine_is_within_the_limit_on_code():
    events = "on: { NEXT: { target: 's0', actions: ['log'] }, BACK: { target: 's1', guard: 'may' } }"
    states = "".join(f"s{n}: {{ entry: ['log'], {events} }},\n" for n in range(2_000))

    assert len(import_definition(f"createMachine({{ states: {{ {states} }} }})").document["states"]) == 2_000


def test_a_parameter_hides_a_constant_of_its_name():
    text = "const to = 'open'\nconst f = to => createMachine({ states: { a: { on: { A: to } }, open: {} } })"

    assert not validate(import_definition(text).document).valid


DOUBLING = "".join(f"const a{n + 1} = {{ x: a{n}, y: a{n} }}\n" for n in range(40))
SPREADING = "".join(f"const a{n + 1} = [...a{n}, ...a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param("export const answer = 42", "no XState machine", id="none"),
        pytest.param(
            "import c from './c'\ncreateMachine(c)", "Write the machine's config in this file", id="far"
        ),
        pytest.param("createMachine({\nstates: { a: {} b: {} }\n})", "line 2", id="comma"),
        pytest.param("createMachine({ states: { a: {}", "not valid JavaScript", id="cut"),
        pytest.param(
            f"const a0 = 1\n{DOUBLING}createMachine({{ context: a40 }})", "limit of 2 MB", id="doubling"
        ),
        pytest.param(
            f"const a0 = [1]\n{SPREADING}createMachine({{ tags: a40 }})", "limit of 2 MB", id="spreading"
        ),
        pytest.param(f"createMachine({{ tags: {'[' * 900}{']' * 900} }})", "limit of 64", id="deep"),
        pytest.param(f"createMachine({{ tags: {'[' * 9000}{']' * 9000} }})", "limit of 1,000", id="deeper"),
        pytest.param(f"{'f();' * 450_000}createMachine({CONFIG})", "limit of 200,000", id="long"),
        pytest.param("a<" * 900_000, "limit of 200,000", id="long and broken"),
        pytest.param(
            f"const a = {CONFIG}, b = {CONFIG}\ncreateMachine(pick(a, b))", "as an object", id="one of two"
        ),
    ],
)
def test_code_with_no_readable_machine_is_refused(text, words):
    with pytest.raises(WorkflowDefinitionError) as raised:
        import_definition(text, "door.ts")

    assert words in str(raised.value)


def test_damaged_code_is_read_or_refused_and_never_crashes():
    text = """import { assign as set } from 'xstate'; enum E { A, B = 'b' } const T = 2 * 3, { x } = y
    export default setup({ delays: { d: () => T }, guards: { g: stateIn({ a: 'b' }) } }).createMachine({
      id: `m${T}`, initial: 'a', context: { n: [1, -2, E.A] }, states: { a: { states: { b: {} }, ...x,
      after: { d: 'z' }, invoke: { src: f(1), onDone: [{ guard: and(['g', () => 1]), target: 'z' }] },
      on: { [E.B]: { actions: set({}) }, C: undefined } }, z: { type: 'final' } as const } })"""
    chance, read = random.Random(15), 0
    for _ in range(400):
        start = chance.randrange(len(text))
        damaged = (
            text[:start]
            + chance.choice(["", "[]", "{}", "1", "'", ","])
            + text[start + chance.randrange(9) :]
        )
        try:
            read += bool(import_definition(damaged, "m.ts").document["states"])
        except WorkflowDefinitionError as error:
            assert error.findings
    assert read > 50


def test_the_samples_read_the_same_as_code(samples):
    compared = 0
    for path in sorted((samples / "xstate").rglob("*.json")):
        try:
            imported = import_definition(path.read_bytes(), path.name)
        except WorkflowDefinitionError:
            continue
        if imported.format_name != "XState":
            continue
        compared += 1
        as_code = import_definition(f"createMachine({path.read_text(encoding='utf-8')})", f"{path.stem}.js")
        assert as_code.document == imported.document, path.name
    assert compared
