"""A real server and a real browser, in a zone other than UTC. Any console error fails the test."""

import os
import shutil
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect

from e2e.pages import Designer
from tests.support.server import Server

_PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
    "firefox": ("firefox", "firefox-esr"),
}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args, browser_name):
    """The machine's own browser. With `--browser firefox` that is driven over WebDriver BiDi."""
    installed = next(filter(None, map(shutil.which, _PROGRAMS.get(browser_name, ()))), None)
    channel = {"channel": "moz-firefox"} if installed and browser_name == "firefox" else {}
    return browser_type_launch_args | channel | {"executable_path": installed}


@pytest.fixture(scope="session")
def browser_context_args(browser_context_args, browser_name):
    ours = {"timezone_id": "Asia/Tokyo", "locale": "en-GB", "viewport": {"width": 1440, "height": 900}}
    if browser_name == "firefox":  # Which cannot emulate these, as Playwright does by default.
        ours |= dict.fromkeys(("color_scheme", "contrast", "forced_colors", "reduced_motion"), "null")
    return browser_context_args | ours


@pytest.fixture
def expected_errors():
    """A test adds the text of each console error that it brings about on purpose, such as "409"."""
    return []


@pytest.fixture
def context(context, expected_errors):
    errors = []
    context.on("console", lambda message: message.type == "error" and errors.append(message.text))
    context.on("weberror", lambda failure: errors.append(str(failure.error)))
    yield context
    assert [error for error in errors if not any(text in error for text in expected_errors)] == []


@pytest.fixture
def open_server(tmp_path, context):
    with ExitStack() as servers:
        yield lambda *options: servers.enter_context(Server(tmp_path, *options))
        for page in context.pages:  # Or their polling would fail against a server that is gone.
            page.goto("about:blank")


@pytest.fixture
def server(open_server):
    return open_server("--no-auth")


@pytest.fixture
def api(server):
    hooks = {"response": [httpx.Response.raise_for_status]}
    with httpx.Client(base_url=f"{server.url}/api", event_hooks=hooks, trust_env=False, timeout=30) as client:
        yield client


@pytest.fixture
def snap(page):
    """Saves the page in light and dark for a person to look at, if STATEDECK_SCREENSHOTS names a folder."""

    def snap(name):
        if folder := os.environ.get("STATEDECK_SCREENSHOTS"):
            for scheme in ("dark", "light"):
                page.emulate_media(color_scheme=scheme)
                page.screenshot(path=f"{folder}/{name}-{scheme}.png", caret="initial")

    return snap


@pytest.fixture
def designer(page):
    return Designer(page)
