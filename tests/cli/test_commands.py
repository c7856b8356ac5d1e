"""The subcommands that do one thing and end."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from statedeck import limits
from statedeck.examples import EXAMPLES
from statedeck.masking import MASK
from statedeck.operations.access.accounts import Accounts
from statedeck.operations.access.sessions import Sessions, Visitor
from statedeck.principal import Principal
from tests.support.postgres import free_port
from tests.support.principals import ADMIN
from tests.support.vault import SECRET, nested
from tests.web.support import everything_stored

TYPO = "name: door\ninitialState: shut\nstates:\n  shut:\n    events:\n      Open: {targetState: shutt}\n"
APP = "runtime = Runtime('sqlite:///app.db')"


@pytest.fixture
def order(statedeck):
    statedeck("publish", EXAMPLES["order"])
    return statedeck(
        "start", "order", "--key", "ORD-1", "--context", '{"id": 9007199254740993}'
    ).stdout.strip()


def test_validate_reports_each_file_with_line_and_path(statedeck):
    Path("door.yaml").write_text(TYPO)

    valid, typo, missing = statedeck(
        "validate", EXAMPLES["order"], "door.yaml", "no.json", exits=1
    ).stdout.splitlines()

    assert valid.endswith("order.json: valid")
    assert typo.startswith("door.yaml:6:") and "error: states.shut.events.Open.targetState: " in typo
    assert 'Cannot read "no.json"' in missing
    assert [path.name for path in Path().iterdir()] == ["door.yaml"]


def test_validate_reads_standard_input_and_prints_json(statedeck):
    (report,) = json.loads(statedeck("validate", "-", "--json", input=TYPO, exits=1).stdout)

    assert (report["file"], report["valid"], report["errors"][0]["line"]) == ("-", False, 6)


def test_validate_checks_handler_names_only_against_an_app(statedeck, write_app):
    write_app(APP)

    assert "valid" in statedeck("validate", EXAMPLES["order"]).stdout
    assert "example.charge" in statedeck("validate", EXAMPLES["order"], "--app", "shop_app", exits=1).stdout


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.svg", b"<?xml"),
        ("a.PNG", b"\x89PNG"),
        ("a.pdf", b"%PDF"),
        ("a.gv", b"digraph"),
        ("a.mmd", b"stateDiagram"),
    ],
)
def test_diagram_takes_its_format_from_the_output_and_needs_no_database(statedeck, name, start):
    statedeck("diagram", EXAMPLES["order"], "-o", name)

    assert Path(name).read_bytes().startswith(start)
    assert [path.name for path in Path().iterdir()] == [name]


def test_diagram_prints_with_the_options_given(statedeck):
    dot = statedeck("diagram", EXAMPLES["order"], "--format", "dot", "--direction", "LR", "--commands").stdout

    assert "rankdir=LR" in dot and "example.charge" in dot


def test_publish_says_whether_it_made_a_version(statedeck):
    assert statedeck("publish", EXAMPLES["order"]).stdout == 'Published "order" as version 1.\n'
    assert "Nothing changed" in statedeck("publish", EXAMPLES["order"]).stdout
    assert json.loads(statedeck("publish", EXAMPLES["approval"], "--json").stdout)["created"] is True


def test_an_instance_is_started_moved_shown_and_listed_on_either_database(
    statedeck, database_url, monkeypatch
):
    monkeypatch.setenv("STATEDECK_DB", database_url)
    statedeck("publish", EXAMPLES["order"])
    Path("context.json").write_text('{"id": 9007199254740993}')
    uuid = statedeck("start", "order", "--key", "a%2Fb +1", "--context", "@context.json").stdout.strip()

    assert statedeck("send", "a%2Fb +1", "Pay").stdout == "success: awaiting payment → paid\n"

    shown = statedeck("show", uuid).stdout
    assert all(part in shown for part in ("paid since", "Ship, Refund", '"id":9007199254740993', "cli"))
    assert statedeck("list").stdout.splitlines()[1].startswith(f"{uuid}  a%2Fb +1  order v1  paid")
    assert not Path("statedeck.db").exists()


def test_json_output_is_the_apis_documents(statedeck, order):
    def ask(*arguments):
        return json.loads(statedeck(*arguments, "--json").stdout)

    started = ask("start", "order", "--metadata", '{"by": 1}')
    sent = ask("send", order, "Cancel", "--reason", "Asked to")
    shown = ask("show", "ORD-1")
    first = ask("list", "order", "--limit", 1)

    assert (sent["toState"], shown["history"][0]["reason"], shown["availableEvents"]) == (
        "cancelled",
        "Asked to",
        [],
    )
    assert first["items"] == [started]
    assert "Give only one" in statedeck("list", "order", "--workflow", "approval", exits=2).stderr
    assert [each["uuid"] for each in ask("list", "--cursor", first["nextCursor"])["items"]] == [order]
    for only_the_order in (("--state", "cancelled"), ("--status", "finished"), ("-q", "ORD")):
        assert [each["uuid"] for each in ask("list", *only_the_order)["items"]] == [order]


def test_an_error_route_exits_0_and_a_guards_rejection_1(statedeck, order):
    statedeck("publish", EXAMPLES["approval"])
    statedeck("start", "approval", "--key", "BIG", "--context", '{"amount": 900}')

    assert "DECLINED" in statedeck("send", order, "Pay", "--subject", '{"card": "declined"}').stdout
    assert statedeck("send", "BIG", "Approve", exits=1).stdout.startswith("guard-rejected")


def test_send_repeats_by_key_and_refuses_a_stale_version(statedeck, order):
    first, again = (statedeck("send", order, "Pay", "--idempotency-key", "k", "--json").stdout for _ in "12")

    assert first == again
    assert "has changed" in statedeck("send", order, "Ship", "--expected-version", 0, exits=1).stderr


REFUSALS = [
    (["start", "ordr"], 'Did you mean "order"?'),
    (["start", "\udcff"], "workflow name must not hold"),
    (["start", "order", "--key", "ORD-1"], "already has an instance"),
    (["start", "order", "--key", "k" * 201], "limit of 200"),
    (["start", "order", "--context", "{a: 1}"], "context: line 1, column 2"),
    (["start", "order", "--context", "[]"], "context must be an object"),
    (["start", "order", "--context", '{"a": "\udcff"}'], "context.a is not valid Unicode"),
    (["start", "order", "--metadata", "@no.json"], 'metadata: cannot read "no.json"'),
    (["start", "order", "--metadata", "@big.json"], "limit of 8 MB"),
    (["send", "ORD-1", "pay"], 'Did you mean "Pay"?'),
    (["send", "ORD-1", "\udcff"], "does not accept"),
    (["send", "ORD-1", "Pay", "--subject", "NaN"], "subject is nan"),
    (["send", "ORD-1", "Pay", "--reason", "\udcff"], "reason is not valid Unicode"),
    (["send", "ORD-1", "Pay", "--subject", '{"card": "timeout"}'], '"example.charge" raised TimeoutError'),
    (["show", "\udcff"], "No instance has the UUID or key"),
    (["list", "--state", "payd"], 'Did you mean "paid"?'),
    (["list", "--cursor", "x"], "not a cursor"),
    (["list", "-q", "\udcff"], "search text"),
    (["publish", "door.yaml"], "states.shut.events.Open.targetState (line 6"),
    (["publish", "big.json"], "limit of 2 MB"),
    (["publish", "."], "Cannot read"),
    (["diagram", "door.yaml"], 'Did you mean "shut"?'),
    (["diagram", EXAMPLES["order"], "-o", "no/a.dot"], 'Cannot write "no/a.dot"'),
    (["user", "remove", "ada"], 'no user named "ada"'),
    (["user", "add", "ada", "--role", "admin"], "password must have from 8"),
    (["token", "revoke", "\udcff"], "no token named"),
]


def test_a_mistake_exits_1_with_its_cause_and_changes_nothing(statedeck, order, open_runtime):
    Path("door.yaml").write_text(TYPO)
    Path("big.json").write_text(" " * (limits.REQUEST_BYTES + 1))
    runtime = open_runtime("sqlite:///statedeck.db")
    before = everything_stored(runtime)
    for arguments, cause in REFUSALS:
        result = statedeck(*arguments, exits=1)

        assert (result.stdout, cause in result.stderr) == ("", True), result.stderr
    assert everything_stored(runtime) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["strat"], "No such command"),
        (["validate"], "Missing argument"),
        (["list", "--limit", 0], "--limit"),
        (["diagram", EXAMPLES["order"], "-o", "a.gif"], "Give --format"),
        (["token", "create", "ci", "--role", "root"], "'viewer', 'operator'"),
        (["serve", "--demo", "--db", "a.db"], "takes neither"),
        (["serve", "--no-auth", "--host", "0.0.0.0"], "only on a loopback address"),
        (["serve", "--demo", "--host", "0.0.0.0"], "only on a loopback address"),
    ],
)
def test_wrong_usage_exits_2_before_any_file_is_made(statedeck, arguments, cause):
    assert cause in statedeck(*arguments, exits=2).stderr
    assert list(Path().iterdir()) == []


def test_the_db_option_beats_the_variable_and_takes_any_file_name(statedeck):
    statedeck("list", "--db", "50%25 off? #1.db", env={"STATEDECK_DB": "other.db"})

    assert [path.name for path in Path().glob("*.db")] == ["50%25 off? #1.db"]


@pytest.mark.parametrize("command", [["list"], ["serve", "--port", 0], ["token", "list"]])
def test_a_database_that_cannot_be_used_is_named_without_its_password(statedeck, command):
    Path("text.db").write_text("This is no database. " * 100)
    for database, cause in (
        (f"postgresql://ada:hunter2@127.0.0.1:{free_port()}/shop", "cannot be used"),
        ("mysql://ada:hunter2@127.0.0.1/shop", "not mysql"),
        ("no/folder.db", "folder.db"),
        ("text.db", "not a database"),
    ):
        message = statedeck(*command, "--db", database, exits=1).stderr

        assert cause in message and "hunter2" not in message


def test_an_app_brings_its_own_database(statedeck, write_app):
    write_app(APP)

    statedeck("list", env={"STATEDECK_APP": "shop_app:runtime", "STATEDECK_DB": "other.db"})
    statedeck("list", "--app", "shop_app", "--db", "app.db")

    assert "Give only one" in statedeck("list", "--app", "shop_app", "--db", "other.db", exits=2).stderr
    assert [path.name for path in Path().glob("*.db")] == ["app.db"]


@pytest.mark.parametrize(
    ("code", "app", "cause"),
    [
        ("", "nowhere:runtime", "No module named 'nowhere'"),
        ("", ":runtime", "importing"),
        ("runtime = 5", "shop_app:runtime", 'has no Runtime named "runtime"'),
        ("1 / 0", "shop_app", "shop_app.py, line 2: ZeroDivisionError"),
        ("def", "shop_app", "shop_app.py, line 2"),
        ("runtime = Runtime(MemoryStore())", "shop_app", "need a runtime on SQLite or PostgreSQL"),
    ],
)
def test_a_bad_app_is_explained(statedeck, write_app, code, app, cause):
    write_app(code)

    assert cause in statedeck("start", "order", "--app", app, exits=1).stderr


def test_no_output_holds_a_secret(statedeck, write_app, monkeypatch, caplog):
    write_app(f"from tests.support.vault import open_vault\n{APP}\nopen_vault(runtime)")
    monkeypatch.setenv("STATEDECK_APP", "shop_app")
    data = ["--context", json.dumps(nested("context")), "--metadata", json.dumps(nested("metadata"))]
    results = [statedeck("start", "vault", "--key", "V-1", *data, "--json")]
    for form in ([], ["--json"]):
        for event, code in {
            "Rotate": 0,
            "Divert": 0,
            "Try": 0,
            "Crash": 1,
            "Decline": 1,
            "Check": 1,
            "Compute": 1,
        }.items():
            results.append(
                statedeck("send", "V-1", event, "--subject", json.dumps(nested("subject")), *form, exits=code)
            )
        results += [statedeck("show", "V-1", *form), statedeck("list", *form)]

    output = "".join(result.output for result in results) + caplog.text
    assert f"Refused {MASK}" in output
    assert SECRET not in output


def test_a_handlers_words_cannot_drive_the_terminal(statedeck, write_app):
    write_app(f"{APP}\nruntime.command('c')(lambda s, c: CommandResult(ok=False, message='\\x1b]0;hi\\x07'))")
    document = {"name": "w", "initialState": "a", "states": {"a": {"onEnter": {"commands": [{"name": "c"}]}}}}
    statedeck("publish", "-", "--app", "shop_app", input=json.dumps(document))

    assert "\ufffd]0;hi\ufffd" in statedeck("start", "w", "--app", "shop_app", exits=1).stderr


def test_an_output_that_lacks_a_character_still_gets_the_result_and_whole_json(statedeck, order):
    statedeck("start", "order", "--key", "审批")

    assert "paid" in statedeck("send", order, "Pay", charset="cp1252").stdout
    assert json.loads(statedeck("show", "审批", "--json", charset="cp1252").stdout_bytes)["key"] == "审批"


def test_users_are_added_changed_listed_and_removed(statedeck, open_runtime):
    runtime = open_runtime("sqlite:///statedeck.db")
    accounts, sessions = Accounts(runtime), Sessions(runtime)

    statedeck("user", "add", "ada", "--role", "author", input="first password\n")
    statedeck("user", "password", "ada", input="\ufeffsecond password\r\n")
    session = sessions.sign_in("ada", "second password", Visitor("::1"))
    statedeck("user", "sign-out", "ada")
    assert sessions.holder(session.secret) is None
    statedeck("user", "role", "ada", "Admin")
    assert "last admin" in statedeck("user", "remove", "ada", exits=1).stderr
    assert json.loads(statedeck("user", "list", "--json").stdout) == [{"name": "ada", "role": "admin"}]
    assert "Unicode" in statedeck("user", "password", "ada", input=b"pass\xffword\n", exits=1).stderr

    statedeck("user", "add", "bob", "--role", "admin", input="third password")
    statedeck("user", "remove", "ada")
    assert accounts.users(ADMIN) == [("bob", "admin")]


def test_a_token_is_printed_once_and_can_be_revoked(statedeck, open_runtime):
    accounts = Accounts(open_runtime("sqlite:///statedeck.db"))

    token = statedeck("token", "create", "ci", "--role", "operator").stdout.strip()
    assert accounts.token_holder(token) == Principal("token:ci", "operator")
    assert statedeck("token", "list").stdout.split() == ["NAME", "ROLE", "OWNER", "ci", "operator"]
    assert "already a token" in statedeck("token", "create", "ci", "--role", "admin", exits=1).stderr

    statedeck("token", "revoke", "ci")
    assert accounts.token_holder(token) is None


def test_help_loads_neither_flask_nor_graphviz():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "statedeck", "--help"], capture_output=True, text=True
    )

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "statedeck serve" in done.stdout and "click" in loaded
    assert not loaded & {"flask", "graphviz", "pygraphviz", "sqlalchemy"}
