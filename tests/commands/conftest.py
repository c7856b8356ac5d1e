import json

import pytest

from statedeck.definition import read_file
from tests.commands.support import install_example, on_the_path


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    return install_example(tmp_path_factory.mktemp("logbook"))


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
