import json
import subprocess
import sys
from contextlib import chdir

import pytest

from statedeck.definition import read_file
from tests.commands.support import on_the_path
from tests.test_docs import write_files_of


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """The manual's example, built and installed by pip into `site`."""
    with chdir(folder := tmp_path_factory.mktemp("logbook")):
        write_files_of("command-types.md")
        options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, "."], check=True)
    return folder


@pytest.fixture
def installed(project):
    with on_the_path(project / "site"):
        yield


@pytest.fixture
def order(project):
    return read_file(project / "order.yaml").data


@pytest.fixture
def config(order):
    return order["states"]["open"]["events"]["Pay"]["commands"][0]["logbook"]


@pytest.fixture
def book(tmp_path, monkeypatch):
    """Gives the lines that have been written."""
    (path := tmp_path / "sales.jsonl").touch()
    monkeypatch.setenv("LOGBOOK_SALES", str(path))
    return lambda: [json.loads(line) for line in path.read_text().splitlines()]
