import pytest

from statedeck.examples import register_handlers
from statedeck.operations.authoring.drafts import Drafts


@pytest.fixture
def runtime(database_url, open_runtime):
    runtime = open_runtime(database_url)
    register_handlers(runtime)
    return runtime


@pytest.fixture
def drafts(runtime):
    return Drafts(runtime)
