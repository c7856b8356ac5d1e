"""Ready means that the database answers and that its schema is this release's."""

import pytest
from click.testing import CliRunner

from statedeck.cli import main
from statedeck.store import migrations
from statedeck_web import create_app


@pytest.mark.parametrize("revision", ["0000", "9999"])
def test_a_schema_that_changes_under_a_server_makes_it_unready(database_url, open_runtime, revision, caplog):
    runtime = open_runtime(database_url)
    client = create_app(runtime).test_client()

    def probes_at(revision):
        with runtime.transaction() as connection:
            connection.exec_driver_sql(f"UPDATE {migrations.VERSION_TABLE} SET version_num = '{revision}'")
        return [client.get(path).status_code for path in ("/healthz", "/readyz")]

    assert probes_at(revision) == [200, 503]
    assert f'has schema "{revision}"' in caplog.text
    assert probes_at(migrations.HEAD) == [200, 200]


def test_the_health_command_asks_for_a_worker_only_when_told_to(sqlite_url):
    def health(*options):
        result = CliRunner().invoke(
            main, ["health", "--db", sqlite_url, *options], env={"STATEDECK_APP": None}
        )
        return result.exit_code, result.output.partition(" on this")[0]

    assert [health(), health("--worker")] == [(0, "ok\n"), (1, "Error: No worker")]
