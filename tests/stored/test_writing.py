"""Each release keeps databases with rows of every table, and no later run can write over them."""

import sqlite3
from contextlib import closing

import pytest

from statedeck.store import schema
from tests.stored import write


def filled_tables(lines):
    return {line.split()[2].strip('"').removeprefix("public.") for line in lines if line.startswith("INSERT")}


def test_a_release_made_now_would_have_rows_of_every_table(tmp_path):
    write.fill(f"sqlite:///{tmp_path}/shop.db")

    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        assert schema.metadata.tables.keys() - filled_tables(connection.iterdump()) == set()


@pytest.mark.skipif(not write.IS_RELEASE, reason="Only a release has stored databases")
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_this_release_has_kept_rows_of_every_table(kind):
    dump = (write.RELEASES / write.VERSION / f"{kind}.sql").read_text(encoding="utf-8")

    assert schema.metadata.tables.keys() - filled_tables(dump.split("\n")) == set()


@pytest.mark.parametrize(
    ("version", "is_release", "words"), [("0.1.0", True, "already"), ("0.2.0.dev0", False, "not a release")]
)
def test_nothing_is_written_for_a_past_release_or_between_releases(
    monkeypatch, tmp_path, version, is_release, words
):
    (tmp_path / "0.1.0").mkdir()
    for name, value in {"RELEASES": tmp_path, "VERSION": version, "IS_RELEASE": is_release}.items():
        monkeypatch.setattr(write, name, value)

    with pytest.raises(SystemExit, match=words):
        write.main()

    assert list(tmp_path.rglob("*")) == [tmp_path / "0.1.0"]
