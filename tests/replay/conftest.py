import pytest

from tests.replay.support import Live


@pytest.fixture
def live(tmp_path):
    live = Live(f"sqlite:///{tmp_path / 'statedeck.db'}")
    yield live
    live.runtime.close()
