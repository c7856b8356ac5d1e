"""Several statements in one round trip, on a connection that psycopg goes on using too."""

import signal

import psycopg
import pytest

from statedeck.store.postgres_pipeline import Pipeline
from statedeck.store.postgres_statements import BEGIN, COMMIT


@pytest.fixture
def driver(postgres_url):
    with psycopg.connect(postgres_url) as driver:
        driver.execute("CREATE TABLE notes (n bigint PRIMARY KEY, note text)")
        driver.commit()
        yield driver


@pytest.fixture
def pipeline(driver):
    return Pipeline(driver)


ADD = "INSERT INTO notes VALUES (?, ?)"


def test_values_come_back_as_they_went_in_however_many_and_large(pipeline):
    rows = [(2**62, "é 100% ? $1 '"), (1, None), *((n, "x" * 100_000) for n in range(2, 200))]

    assert pipeline.run([(ADD, rows)]).rowcount == len(rows)
    assert pipeline.run([("SELECT * FROM notes ORDER BY n", ())]).rows == sorted(rows)


def test_a_failure_cancels_what_follows_and_leaves_the_connection_usable(pipeline):
    count = ("SELECT count(*) FROM notes", ())

    with pytest.raises(psycopg.errors.UniqueViolation):
        pipeline.run([(ADD, [(1, "a"), (1, "b")]), count])
    with pytest.raises(psycopg.DataError, match="NUL"):
        pipeline.run([(ADD, (2, "a\0b"))])

    assert pipeline.run([count]).rows == [(0,)]


def test_prepared_statements_outlive_the_drivers_own_work_and_rollback(driver, pipeline):
    pipeline.run([(ADD, (1, "a"))])
    for _ in range(10):
        driver.execute("SELECT %s", (1,))
    driver.rollback()

    assert pipeline.run([(ADD, (2, "b"))]).rowcount == 1


def test_only_so_many_statements_stay_prepared(pipeline):
    answers = [pipeline.run([(f"SELECT {n} + ?", (1,))]).rows[0][0] for n in range(300)]

    assert answers == list(range(1, 301))
    assert pipeline.run([("SELECT count(*) FROM pg_prepared_statements", ())]).rows == [(256,)]


def test_a_lost_connection_is_an_operational_error(pipeline):
    with pytest.raises(psycopg.OperationalError):
        pipeline.run([("SELECT pg_terminate_backend(pg_backend_pid())", ()), ("SELECT 1", ())])


def test_an_interrupted_connection_is_closed_so_that_nobody_gets_its_answers(driver, pipeline):
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            pipeline.run([("SELECT pg_sleep(10)", ())])
    finally:
        signal.signal(signal.SIGALRM, usual)

    assert driver.closed


def test_a_lone_statement_whose_commit_fails_is_not_reported_as_saved(driver, pipeline):
    driver.execute("CREATE TABLE late (n bigint UNIQUE DEFERRABLE INITIALLY DEFERRED)")
    driver.commit()

    with pytest.raises(psycopg.errors.UniqueViolation):
        pipeline.run([("INSERT INTO late VALUES (?), (?)", (1, 1))])

    assert pipeline.run([("SELECT count(*) FROM late", ())]).rows == [(0,)]


def test_statements_that_a_borrower_deallocated_are_prepared_again(driver, pipeline):
    one, two = ("SELECT 1", ()), ("SELECT 2", ())
    pipeline.run([one, two])
    driver.execute("DEALLOCATE ALL")
    driver.commit()

    with pytest.raises(psycopg.errors.InvalidSqlStatementName):
        pipeline.run([one])

    assert pipeline.run([one, two], wanted=1).rows == [(2,)]


def test_a_further_statement_is_answered_in_the_same_round_trip(pipeline):
    result = pipeline.run([("SELECT 1", ())], then=("SELECT 1 + ?", (1,)))

    assert (result.rows, result.then_rows) == ([(1,)], [(2,)])


def test_its_failure_is_reported_unless_it_follows_a_commit(pipeline):
    failing = "SELECT 1 / ?", (0,)

    with pytest.raises(psycopg.errors.DivisionByZero):
        pipeline.run([(ADD, (1, "lost"))], then=failing)
    pipeline.run([BEGIN, (ADD, (2, "kept")), COMMIT], then=failing)
    with pytest.raises(psycopg.errors.UniqueViolation):
        pipeline.run([BEGIN, (ADD, (2, "again")), COMMIT], then=("SELECT 1", ()))

    pipeline.run([("ROLLBACK", ())])
    assert pipeline.run([("SELECT note FROM notes", ())]).rows == [("kept",)]
