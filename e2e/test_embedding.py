"""The example shop, run as its manual says, with Statedeck under its prefix and behind its sign-in."""

import os
import re
import sys
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from e2e.pages import node, send
from tests.support.postgres import free_port
from tests.support.server import Process, clean_environment, eventually

SHOP = Path(__file__).parents[1] / "examples" / "shop"


@pytest.fixture
def shop_url(database_url, tmp_path, context):
    port = free_port()
    environment = clean_environment(
        SHOP_DB=database_url.replace("postgresql:", "postgresql+psycopg:"),
        SHOP_PASSWORD="earl grey",
        SHOP_SECRET_KEY="only for this test",
        PYTHONPATH=os.pathsep.join(filter(None, [str(SHOP), os.environ.get("PYTHONPATH")])),
        PYTHONUNBUFFERED="1",
    )
    flask = (sys.executable, "-m", "flask")
    shop = Process(tmp_path, "--app", "shop", "run", "--port", port, command=flask, environment=environment)
    shop.ready = "Serving Flask app"
    with shop, Process(tmp_path, "worker", "--app", "shop:runtime", environment=environment):
        eventually(lambda: "Running on" in shop.log())
        yield f"http://127.0.0.1:{port}"
        context.pages[0].goto("about:blank")


def sign_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill("earl grey")
    page.get_by_role("button", name="Sign in").click()


def test_a_shop_and_statedeck_share_a_site_a_sign_in_and_a_transaction(
    shop_url, page, designer, snap, expected_errors
):
    expected_errors.append("422")

    def order(key):
        return page.get_by_role("listitem").filter(has_text=key)

    page.goto(shop_url)
    for key in ("ORD-1", "ORD-2"):
        page.get_by_role("button", name="Order a teapot").click()
        expect(order(key)).to_contain_text("placed")
    page.get_by_role("link", name="ORD-1").click()
    expect(page.get_by_role("heading", name="Staff only")).to_be_visible()
    snap("shop-1-sign-in")
    sign_in(page, "ada")
    expect(node(page, "placed")).to_have_class(re.compile("current"))

    page.goto(shop_url)
    page.get_by_role("button", name="Ship ORD-1").click()
    expect(order("ORD-1")).to_contain_text("shipped")
    page.get_by_role("button", name="Ship ORD-2").click()
    expect(page.get_by_role("alert")).to_contain_text("Out of stock")
    expect(order("ORD-2")).to_contain_text("placed")
    expect(page.locator("body")).to_have_css("font-family", re.compile("Georgia"))
    snap("shop-2-rolled-back")

    page.get_by_role("link", name="ORD-2").click()
    expect(page.locator("body")).to_have_css("font-family", re.compile("Inter"))
    expect(page.get_by_text("Worker running")).to_be_visible()
    send(page, "Ship")
    expect(page.locator("#answer")).to_contain_text("Out of stock")
    send(page, "Cancel")
    history = page.get_by_role("region", name="History").get_by_role("listitem")
    expect(history.first).to_contain_text(re.compile("Cancel.*ada", re.S))
    snap("shop-3-instance")

    page.goto(f"{shop_url}/staff/flows/workflows/order/start")
    page.get_by_label("Key", exact=True).fill("ORD-3")
    page.get_by_role("button", name="Start instance").click()
    expect(node(page, "placed")).to_be_visible()
    page.get_by_role("link", name="The teapot shop").click()
    expect(page.get_by_role("heading", name="Teapots in stock: 0")).to_be_visible()
    for key in ("ORD-3-2", "ORD-4"):
        page.get_by_role("button", name="Order a teapot").click()
        expect(order(key)).to_contain_text("placed")

    page.goto(f"{shop_url}/staff/flows/workflows/order/design")
    designer.tab("Source")
    designer.paste((SHOP / "order.yaml").read_text().replace("delivered", "received"))
    expect(node(page, "received")).to_be_visible()
    designer.publish()
    expect(page).to_have_url(re.compile("/staff/flows/workflows/order"))

    page.goto(shop_url)
    expect(order("ORD-2")).to_contain_text("cancelled")
    page.get_by_role("button", name="Sign out ada").click()
    page.get_by_role("link", name="Workflows").click()
    sign_in(page, "vic")
    expect(page.get_by_role("link", name="order", exact=True)).to_be_visible()
    expect(page.get_by_role("link", name="New workflow")).to_have_count(0)
    assert httpx.get(f"{shop_url}/staff/flows/api/instances", trust_env=False).status_code == 401
