"""Removes an instance, and all that is stored about it except the audit log."""

from msgspec.structs import replace
from sqlalchemy import bindparam

from statedeck.operations.querying.database import sql_store
from statedeck.runtime import Runtime
from statedeck.store import schema

# Found in the schema, so that a table added later is not forgotten.
_DELETES = [
    *(
        table.delete().where(table.c.instance_uuid == bindparam("doomed"))
        for table in schema.metadata.tables.values()
        if "instance_uuid" in table.c and table not in (schema.audit, schema.statecharts.later_timers)
    ),
    schema.instances.delete().where(schema.instances.c.uuid == bindparam("doomed")),
]


def delete_instance(runtime: Runtime, uuid: str) -> None:
    """The caller holds the instance's lock."""
    store = sql_store(runtime)
    with store.writing() as connection:
        transaction = store.current_transaction()
        assert transaction is not None
        locked = transaction.lock_instance(uuid)
        if locked is not None and locked.instance.configuration is not None:
            # Only the configuration says which rows index it.
            transaction.write(locked.updated(replace(locked.instance, configuration=None)))
            transaction.connection()  # Which sends that write.
        for statement in _DELETES:
            connection.execute(statement, {"doomed": uuid})
