"""A newcomer's first quarter of an hour."""

import re

from playwright.sync_api import expect

from e2e.pages import node, send
from statedeck.examples import STARTER


def test_from_the_printed_link_to_a_timeout_that_fires_and_a_restart(
    open_server, page, designer, snap, expected_errors
):
    server = open_server()
    page.goto(server.link)
    snap("first-1-setup")
    page.get_by_label("Name").fill("Ada")
    page.get_by_label("Password").fill("correct horse")
    page.get_by_role("button", name="Create account").click()
    expect(page.get_by_role("button", name="Add example order")).to_be_visible()
    snap("first-2-home")

    page.get_by_role("link", name="New workflow").click()
    expect(node(page, "in review")).to_be_visible()
    snap("first-3-example")
    designer.tab("Source")
    mine = (
        STARTER.read_text()
        .replace('"request"', '"leave"')
        .replace('"afterMinutes": 0.5', '"afterSeconds": 9')
    )
    designer.paste(mine.replace('"approved": {}', '"granted": {}'))
    expect(designer.problems).to_contain_text('"approved" is not a state')
    expect(designer.problems).to_contain_text("line 12")
    snap("first-4-source")
    designer.paste(mine.replace("approved", "granted"))
    expect(designer.problems).to_contain_text("Valid")
    expect(node(page, "granted")).to_be_visible()
    designer.publish()
    snap("first-5-published")

    page.get_by_role("link", name="Start instance").click()
    page.get_by_label("Key", exact=True).fill("LEAVE-1")
    page.get_by_label("Context").fill('{"days": 3}')
    snap("first-6-start")
    page.get_by_role("button", name="Start instance").click()
    expect(node(page, "draft")).to_have_class(re.compile("current"))
    instance_url = page.url

    send(page, "Submit", Reason="A long weekend")
    expect(page.get_by_text('"Submit" succeeded')).to_be_visible()
    history = page.get_by_role("region", name="History")
    expect(history.get_by_role("listitem").first).to_contain_text(
        re.compile("Submit.*A long weekend.*Ada", re.S)
    )
    countdown = page.locator("#deadline time")
    first_reading = countdown.inner_text()
    assert re.fullmatch(r"in \d\d? s", first_reading)
    assert "GMT+9" in countdown.get_attribute("title")
    snap("first-7-waiting")
    expect(countdown).not_to_have_text(first_reading)
    expect(node(page, "expired")).to_have_class(re.compile("current"))
    expect(history.get_by_role("listitem").first).to_contain_text(re.compile("Expire.*timeout", re.S))
    snap("first-8-expired")

    expected_errors += ["ERR_CONNECTION", "ERR_EMPTY_RESPONSE", "Failed to fetch"]
    assert server.stop() == 0
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached. What you see is from")
    snap("first-9-offline")
    server.start()
    assert "setup" not in server.link
    expect(page.get_by_role("alert")).to_be_hidden()

    page.goto(server.link)
    page.get_by_role("link", name="leave", exact=True).click()
    page.get_by_role("link", name="1 finished").click()
    page.get_by_role("link", name="LEAVE-1").click()
    expect(page).to_have_url(instance_url)
    expect(history.get_by_role("listitem")).to_have_count(3)
    expect(page.get_by_role("region", name="Context")).to_contain_text('"days": 3')
