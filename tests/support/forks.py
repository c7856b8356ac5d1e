"""Processes that start in milliseconds: each is forked from one that has done the imports, and no more."""

import multiprocessing

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        *(
            "statedeck.cli",
            "statedeck.jobs.worker",
            "statedeck.examples.traffic",
            "statedeck_web",
        ),
        *("statedeck.store.postgres", "statedeck.store.sqlite", "statedeck_web.factory", "pytest"),
        *("alembic.command", "psycopg", "sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.sqlite"),
        *("click.testing", "flask.testing", "statedeck_web.server"),
    ]
)
