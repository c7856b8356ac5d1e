import sys

import pytest
from click.testing import CliRunner

from statedeck.cli import main


@pytest.fixture
def statedeck(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and checks its exit code. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name in ("STATEDECK_DB", "STATEDECK_APP"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments, exits=0, charset="utf-8", **options):
        result = CliRunner(charset).invoke(main, [*map(str, arguments)], catch_exceptions=False, **options)
        assert result.exit_code == exits, result.output
        return result

    yield run
    sys.modules.pop("shop_app", None)


@pytest.fixture
def write_app(tmp_path):
    """Writes an application, which `--app shop_app` then names."""
    return lambda code: (tmp_path / "shop_app.py").write_text(f"from statedeck import *\n{code}\n")
