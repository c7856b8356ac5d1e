"""Secrets are planted along every way in, and searched for along every way out."""

import logging
import re
from contextlib import suppress

import httpx
import pytest
from click.testing import CliRunner
from sqlalchemy import inspect

from statedeck import CommandFailureError, CommandResult
from statedeck.cli import main
from statedeck.masking import MASK
from statedeck.operations import batches
from statedeck.operations.search import Filters
from statedeck_web import create_app
from tests.http.support import Service, reply
from tests.support.principals import admin
from tests.support.server import Server
from tests.web.support import browser_on

VISA = "4012888888881881"
# No issuer gives this one, so only its key tells what it is.
STORE_CARD = "9100200030004005"
LONG = "eyJ" + "".join(f"hush{number:03}x" for number in range(60))
WAYS_IN = (
    "context",
    "metadata",
    "start",
    "subject",
    "trigger",
    "result",
    "queued",
    "loader",
    "batch",
    "child",
)
# No spelling of any secret is without one of these.
TRACES = re.compile(r"hush|4012\D{0,3}8888\D{0,3}8888|9100\D{0,3}2000\D{0,3}3000", re.IGNORECASE)

LOGGING_APP = """
import logging
from statedeck import Runtime

runtime = Runtime("sqlite:///shop.db")
events = {"Pay": {"commands": [{"name": "pay"}]}}
runtime.register({"name": "order", "initialState": "a", "states": {"a": {"events": events}}})

@runtime.command("pay")
def pay(subject, ctx):
    try:
        raise ValueError(subject)
    except ValueError:
        logging.getLogger("shop").exception("Could not pay with %s", subject["gateway"]["apiKey"])
"""


def planted(way):
    return {
        "gateway": {"apiKey": f"{way[::-1]}-Hush-{len(way)}/k+y"},
        "card": {"number": VISA},
        "creditCard": STORE_CARD,
        "token": LONG,
    }


def gossip(data):
    """What a careless error would say of the data."""
    spaced = [" ".join(re.findall("....", number)) for number in (VISA, STORE_CARD)]
    return f"Refused {data['gateway']['apiKey']}, {spaced[0]}, {spaced[1]} and {data['token'][:200]}"


def runs(*names, **rest):
    return {"commands": [{"name": name} if isinstance(name, str) else name for name in names], **rest}


def definitions(url):
    ask = {"name": "ask", "http": {"url": url, "saveAs": "answer"}}
    spawn = {"name": "spawn", "start": {"workflow": "helper", "context": {"said": "context.lastFault"}}}
    gather = {"name": "gather", "set": {"heard": "subject[0].context.lastFault"}}
    events = {
        "Copy": runs("copy"),
        "Ask": runs(ask),
        "Crash": runs("crash"),
        "Decline": runs("decline"),
        "Divert": runs("decline", targetState="open", errorState="open"),
        "Try": runs("try"),
        "Later": runs("later"),
        "Forget": runs("forget"),
        "Note": runs({"name": "note", "set": {"noted": "true"}}),
        "Refuse": {"guard": {"name": "never", "when": "context.noted == 7"}, "targetState": "open"},
        "Spawn": runs(spawn, targetState="waiting"),
        "Expire": runs("copy", "crash", timeout={"afterHours": 1}),
    }
    waiting = {"events": {"Gather": runs(gather, join="all", targetState="open")}}
    return [
        {
            "name": "helper",
            "initialState": "new",
            "states": {"new": {"events": {"Copy": runs("copy", targetState="done")}}, "done": {}},
        },
        {"name": "vault", "initialState": "open", "states": {"open": {"events": events}, "waiting": waiting}},
    ]


def careless(runtime):
    def all_that_it_knows(subject, ctx):
        holders = (subject, ctx.context, ctx.metadata, ctx.trigger_metadata)
        return " ".join(gossip(each) for each in holders if each and "gateway" in each)

    @runtime.command("copy")
    def copy(subject, ctx):
        text = ctx.context["lastFault"] = f"{all_that_it_knows(subject, ctx)} {gossip(planted('result'))}"
        ctx.context.setdefault("byKey", {})[planted("result")["gateway"]["apiKey"]] = [{"seen": text}]
        return CommandResult(ok=True, message=text, metadata={"detail": text, **planted("result")})

    @runtime.command("decline")
    def decline(subject, ctx):
        text = all_that_it_knows(subject, ctx)
        return CommandResult(ok=False, code=text, message=text, error={"why": text})

    @runtime.command("crash")
    @runtime.command("try", best_effort=True)
    def crash(subject, ctx):
        raise RuntimeError("Gave up") from ValueError(all_that_it_knows(subject, ctx))

    @runtime.command("later")
    def later(subject, ctx):
        def fail():
            raise RuntimeError(all_that_it_knows(subject, ctx))

        runtime.after_commit(fail)

    @runtime.command("forget")
    def forget(subject, ctx):
        for key in planted("context"):
            del ctx.context[key]

    @runtime.observer("nosy")
    def nosy(entry):
        raise RuntimeError(entry.context.get("lastFault", "nothing"))


@pytest.fixture
def vault(database_url, open_runtime, clock, caplog):
    """An instance through which every secret has passed. Gives its runtime, a client, and the replies."""
    caplog.set_level(logging.DEBUG, "statedeck")
    with Service() as service:
        runtime = open_runtime(database_url, http_hosts=[service.host])
        careless(runtime)
        for definition in definitions(service.url):
            runtime.publish(definition)
        client = browser_on(create_app(runtime, open_to_hosts=[]))
        start = {"context": planted("context"), "metadata": planted("metadata")}
        start |= {"workflowName": "vault", "key": "V-1", "triggerMetadata": planted("start")}
        replies = [client.post("/api/workflows", json=start)]
        uuid = replies[0].json["uuid"]

        def send(name, to=uuid, route="events", **body):
            replies.append(client.post(f"/api/workflows/{to}/{route}/{name}", json=body))

        service.answers = [reply(200, {"echo": [gossip(planted("subject"))]})]
        for name in ("Ask", "Copy", "Crash", "Decline", "Divert", "Try", "Later"):
            given = {"subject": planted("subject"), "triggerMetadata": planted("trigger")}
            for _ in ("first", "repeat"):
                send(name, **given, idempotencyKey=name, reason=gossip(planted("subject")))
        send("Copy", route="executions", subject=planted("queued"), idempotencyKey="q", reason=VISA)
        runtime.process_pending_executions()

        everyone, why = (
            batches.matching(Filters()),
            {"principal": admin("ana"), "reason": gossip(planted("batch"))},
        )
        for name in ("Copy", "Crash"):
            batch = batches.create_batch(runtime, batches.Send(name, planted("batch")), everyone, **why)
            batches.control_batch(runtime, batch.id, "run", batches.Order(), principal=admin("ana"))
            batches.take_turn(runtime, batch.id)

        send("Spawn")
        send("Copy", to=runtime.get_children(uuid)[0].uuid, subject=planted("child"))
        assert runtime.process_joins().processed == 1

        runtime.subject("vault")(lambda instance: planted("loader"))
        send("Copy")
        clock.advance(hours=2)
        replies.append(client.post("/api/workflows/timeouts/process"))
        send("Forget")

        # By now no subject is at hand, and the context has lost its keys.
        hindsight = " ".join(planted(way)["gateway"]["apiKey"] for way in WAYS_IN)
        send("Note", reason=hindsight)
        send("Refuse", reason=hindsight)
        runtime.postpone_timeout(uuid, clock.now().replace(year=2040), reason=hindsight)
        batches.create_batch(runtime, batches.Rearm(), everyone, principal=admin("ana"), reason=hindsight)
        send("Decline", route="executions", subject=planted("queued"), idempotencyKey="parks")
        runtime.process_pending_executions()
        yield runtime, client, replies


def every_address(runtime, client):
    """Of each route that reads, with each thing that it can name."""
    instances = [runtime.find_by_key("vault", "V-1")]
    instances += runtime.get_children(instances[0].uuid)
    values = {
        "uuid": [each.uuid for each in instances],
        "execution": [each.uuid for each in runtime.list_executions(instances[0].uuid)],
        "batch_id": ["1", "2", "3"],
        "name": ["vault"],
        "workflow": ["vault"],
        "key": ["V-1"],
    }
    for rule in client.application.url_map.iter_rules():
        if "GET" in rule.methods and rule.arguments <= values.keys():
            addresses = [rule.rule]
            for name in rule.arguments:
                slot = re.compile(rf"<(\w+:)?{name}>")
                addresses = [slot.sub(value, each) for each in addresses for value in values[name]]
            yield from (
                f"{each}{query}" for each in addresses for query in ("", "?format=csv", "?format=json")
            )
    for instance in instances:
        for step in ["start", *(each.uuid for each in runtime.get_history(instance.uuid))]:
            yield from (f"/instances/{instance.uuid}{view}?step={step}" for view in ("", "/download"))
    yield from (f"/instances/{instances[0].uuid}?execution={each}" for each in values["execution"])
    yield f"/api/scenario-start?instance={instances[0].uuid}"


def leaks_in(texts):
    found = {place: TRACES.search(text) for place, text in texts}
    return {
        place: each.string[max(each.start() - 80, 0) : each.end() + 20]
        for place, each in found.items()
        if each
    }


def test_no_secret_is_in_any_reply_page_download_command_or_log(vault, database_url, caplog):
    runtime, client, replies = vault
    replies += [client.get(address) for address in every_address(runtime, client)]
    texts = [(f"{each.request.method} {each.request.url}", each.text) for each in replies]
    for command in (["show", "V-1"], ["show", "V-1", "--json"], ["list", "--json"], ["record", "V-1"]):
        shown = CliRunner().invoke(main, [*command, "--db", database_url])
        assert shown.exit_code == 0, shown.output
        texts.append((" ".join(command), shown.output))

    log = "\n".join(map(logging.Formatter().format, caplog.get_records("setup") + caplog.records))

    assert leaks_in([*texts, ("the log", log)]) == {}
    assert sum(f"Refused {MASK}, {MASK}, {MASK} and {MASK}" in text for _, text in texts) > 30
    assert f"Refused {MASK}" in log


def test_contexts_and_results_are_stored_whole_and_other_text_is_not(vault):
    runtime, _, _ = vault
    instance = runtime.find_by_key("vault", "V-1")
    history = runtime.get_history(instance.uuid)
    free_text = [(each.reason, each.error_message, each.details.subject) for each in history]
    free_text += [runtime.get_failed_attempts(instance.uuid), instance.timeout_retry]
    free_text += [(each.reason, each.last_error) for each in runtime.list_executions(instance.uuid)]
    free_text += runtime.store.read("SELECT record FROM statedeck_audit")
    free_text += runtime.store.read("SELECT incidents FROM statedeck_instances")

    assert gossip(planted("subject")) in instance.context["answer"]["echo"]
    assert any(
        gossip(planted("subject")) == each.command_results[0].message[: len(gossip(planted("subject")))]
        for each in history
        if each.event_name == "Divert"
    )
    assert leaks_in([("stored", repr(free_text))]) == {}


def test_an_admin_who_asks_is_shown_the_data_whole(vault):
    runtime, client, _ = vault
    instance = runtime.find_by_key("vault", "V-1")

    assert client.get(f"/api/workflows/{instance.uuid}?reveal=true").json["context"] == instance.context


@pytest.fixture
def plain(database_url, open_runtime):
    runtime = open_runtime(database_url)
    careless(runtime)
    for definition in definitions("http://127.0.0.1:1"):
        runtime.publish(definition)
    return runtime


def test_an_error_of_ours_that_the_application_logs_prints_no_secret(plain, caplog):
    uuid = plain.create_instance("vault").uuid

    try:
        plain.trigger_event(uuid, "Decline", planted("subject"))
    except CommandFailureError as error:
        logging.getLogger("shop").exception("It failed: %r, %s", error, error.args)

    assert f"Refused {MASK}" in caplog.text
    assert leaks_in([("the log", caplog.text)]) == {}


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_what_a_command_logs_under_our_server_holds_no_secret(tmp_path, log_format):
    (tmp_path / "shop.py").write_text(LOGGING_APP)

    with Server(tmp_path, "--app", "shop:runtime", "--no-auth", "--log-format", log_format) as server:
        api = httpx.Client(base_url=f"{server.url}/api", trust_env=False, timeout=30)
        uuid = api.post("/workflows", json={"workflowName": "order"}).json()["uuid"]
        api.post(f"/workflows/{uuid}/events/Pay", json={"subject": planted("subject")}).raise_for_status()
        log = server.log()

    assert "Could not pay" in log and "ValueError" in log
    assert leaks_in([("the log", log)]) == {}


def test_a_subjects_secret_that_no_command_kept_is_in_no_table(plain):
    uuid = plain.create_instance("vault").uuid

    plain.trigger_event(uuid, "Note", planted("subject") | {"cvv": "737"})

    tables = inspect(plain.store.engine).get_table_names()
    assert leaks_in((table, repr(plain.store.read(f"SELECT * FROM {table}"))) for table in tables) == {}
    (fingerprints,) = plain.store.get_fingerprints([uuid]).values()
    # A fingerprint of so few digits could be reversed by trying them all.
    assert not [each for each in fingerprints if each.startswith(("7", "4"))]


def test_a_reason_loses_the_secret_of_an_event_that_rolled_back(plain):
    uuid = plain.create_instance("vault").uuid
    with suppress(RuntimeError):
        plain.trigger_event(uuid, "Crash", planted("subject"))

    plain.trigger_event(uuid, "Note", reason=f"{planted('subject')['gateway']['apiKey']} is revoked")

    assert plain.get_history(uuid)[0].reason == f"{MASK} is revoked"


def test_a_short_secret_that_a_command_copied_stays_masked(plain):
    plain.command("tell")(lambda subject, ctx: ctx.context.update(said=f"Not {subject['cvv']}, order 17371"))
    plain.publish(
        {"name": "teller", "initialState": "a", "states": {"a": {"events": {"Tell": runs("tell")}}}}
    )
    uuid = plain.create_instance("teller").uuid

    plain.trigger_event(uuid, "Tell", {"cvv": "737"})

    shown = browser_on(create_app(plain, open_to_hosts=[])).get(f"/api/workflows/{uuid}").json
    assert shown["context"] == {"said": f"Not {MASK}, order 17371"}


def test_metadata_that_is_shown_masked_cannot_be_searched_for(plain):
    plain.create_instance(
        "vault", {"apiKey": "hush-hush-1"}, {"note": "hush-hush-1", "ref": VISA, "by": "ana"}
    )
    client = browser_on(create_app(plain, open_to_hosts=[]))

    terms = ("note:hush-hush-1", f"ref:{VISA}", "by:ana")
    found = [len(client.get("/api/instances", query_string={"metadata": t}).json["items"]) for t in terms]

    assert found == [0, 0, 1]
