"""The manual's commands for backup and restore, run as it gives them."""

import os
import subprocess

import pytest

from statedeck import DuplicateKeyError
from statedeck.examples import EXAMPLES, register_handlers
from statedeck.operations.access.accounts import Accounts
from tests.support.postgres import fresh_database
from tests.support.principals import ADMIN
from tests.test_docs import blocks


@pytest.fixture
def manual(tmp_path):
    """Runs the first block of the page that has these words."""

    def run(words, url):
        script = next(block for block in blocks("deploying.md", "sh") if words in block)
        subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=os.environ | {"STATEDECK_DB": url}, check=True
        )

    return run


@pytest.fixture
def survives(open_runtime, clock):
    def shop(url):
        runtime = open_runtime(url)
        register_handlers(runtime)
        return runtime

    def check(url, back_up, restore):
        """The backup is taken from a database in use. `restore` gives the URL to carry on with."""
        before = shop(url)
        before.publish(EXAMPLES["order"])
        paid = before.create_instance("order", key="ORD-1", context={"odd": ["\0é", 2**70]}).uuid
        receipt = before.trigger_event(paid, "Pay", idempotency_key="pay")
        waiting = before.create_instance("order").uuid
        token, key = (
            Accounts(before).create_token("ci", "viewer", principal=ADMIN),
            Accounts(before).session_key(),
        )
        kept = before.get_instance(paid), before.get_history(paid)
        back_up()
        before.trigger_event(paid, "Refund")
        before.close()

        after = shop(restore())

        assert (after.get_instance(paid), after.get_history(paid)) == kept
        assert (Accounts(after).token_holder(token).role, Accounts(after).session_key()) == ("viewer", key)
        assert after.trigger_event(paid, "Pay", idempotency_key="pay") == receipt
        assert after.trigger_event(paid, "Ship").to_state == "shipped"
        with pytest.raises(DuplicateKeyError):
            after.create_instance("order", key="ORD-1")
        clock.advance(minutes=3)
        after.process_expired_workflows()
        assert after.get_instance(waiting).current_state == "cancelled"

    return check


@pytest.mark.parametrize("is_lost", [False, True])
def test_sqlite_is_restored_over_its_file_or_without_it(manual, survives, tmp_path, is_lost):
    url = f"sqlite:///{tmp_path / 'statedeck.db'}"

    def restore():
        for file in tmp_path.glob("statedeck.db*") if is_lost else ():
            file.unlink()
        manual(".restore", url)
        return url

    survives(url, lambda: manual("VACUUM INTO", url), restore)

    assert {(tmp_path / name).stat().st_mode & 0o777 for name in ("backup.db", "statedeck.db")} == {0o600}


def test_postgres_is_restored_into_an_empty_database(manual, survives, postgres_url, postgres_admin_url):
    with fresh_database(postgres_admin_url) as empty:

        def restore():
            manual("pg_restore", empty)
            return empty

        survives(postgres_url, lambda: manual("pg_dump", postgres_url), restore)
