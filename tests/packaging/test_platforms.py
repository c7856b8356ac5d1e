"""Hosts that differ from a developer's. Each is imitated here by the one thing in which it differs."""

import mimetypes
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from statedeck import Runtime
from statedeck_web import create_app

DRAW = """
import sys
sys.executable = sys.argv[1]
from statedeck.diagram.layout import run_graphviz
print(run_graphviz("digraph { paid }", "svg", 60).decode())
"""


@pytest.fixture
def client():
    with closing(Runtime("sqlite://")) as runtime:
        yield create_app(runtime, open_to_hosts=[]).test_client()


@pytest.mark.parametrize("executable", [shutil.which("false"), ""], ids=["as under uWSGI", "unknown"])
def test_diagrams_are_drawn_where_sys_executable_is_not_python(executable):
    done = subprocess.run([sys.executable, "-c", DRAW, executable], capture_output=True, text=True)

    assert ">paid</text>" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("path", "media_type"),
    [("js/page.js", "text/javascript"), ("css/base.css", "text/css"), ("logo.svg", "image/svg+xml")],
)
def test_our_files_keep_their_types_whatever_the_windows_registry_says(client, monkeypatch, path, media_type):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))

    with client.get(f"/assets/{path}") as answer:
        assert answer.mimetype == media_type
    assert client.get(f"/assets/missing/{path}").mimetype == "text/html"


def test_openapi_requires_a_body_exactly_where_leaving_it_out_is_refused(client):
    """Generated clients take that as whether the argument may be left out."""
    paths = client.get("/api/openapi.json").json["paths"]

    def is_required(path):
        return paths[f"/api{path}"]["post"]["requestBody"].get("required")

    assert [is_required(path) for path in ("/workflows", "/definitions", "/tokens")] == [True] * 3
    assert is_required("/workflows/{uuid}/events/{event}") is False
