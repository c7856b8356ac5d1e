"""An author sets up commands whose types come from installed packages."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from e2e.pages import node
from e2e.test_designing_durable_work import add_command, choose
from tests.commands import support

ORDER = {
    "name": "order",
    "initialState": "paid",
    "states": {"paid": {"onEnter": {"targetState": "done"}}, "done": {}},
}


@pytest.fixture
def server(open_server, tmp_path_factory, monkeypatch):
    site = support.install_example(tmp_path_factory.mktemp("logbook")) / "site"
    support.declare(site, Path(support.__file__).with_name("kinds.py").read_text(), "Echo")
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    return open_server("--no-auth")


def test_their_forms_come_from_their_fields(server, api, page, designer, snap):
    api.post("/definitions", json=ORDER)
    page.goto(f"{server.url}/workflows/order/design")
    designer.select("paid")

    add_command(designer, "Write to a logbook")
    expect(designer.field("Book")).to_be_focused()
    designer.fill("Book", "sales")
    designer.fill("Line", "Paid at ${now}")
    choose(designer, "Level", "alarm")
    expect(designer.panel).to_contain_text("An alarm needs details.")
    expect(designer.panel).to_contain_text("Set LOGBOOK_SALES")
    snap("command-types-01-logbook")
    designer.field("New details key").fill("total")
    designer.fill("New details value", "context.total")
    expect(node(page, "paid")).to_contain_text("writes to sales")

    add_command(designer, "Echo")
    designer.field("To one on each line").fill("ada\n${context.owner}")
    designer.fill("From", "shop")
    designer.fill("Copies", "3")
    designer.field("Urgent").check()
    choose(designer, "Tone", "loud")
    expect(designer.problems).to_contain_text("Valid")
    snap("command-types-02-echo")

    logbook, echo = designer.document()["states"]["paid"]["onEnter"]["commands"]
    assert logbook["logbook"] == {
        "book": "sales",
        "line": "Paid at ${now}",
        "level": "alarm",
        "details": {"total": "context.total"},
    }
    assert echo["echo"] == {
        "to": ["ada", "${context.owner}"],
        "from": "shop",
        "copies": 3,
        "urgent": True,
        "tone": "loud",
    }
