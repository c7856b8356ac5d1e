"""Removes an instance, and all that is stored about it except the audit log."""

from sqlalchemy import bindparam

from statedeck.operations.querying.database import sql_store
from statedeck.runtime import Runtime
from statedeck.store import schema

# Found in the schema, so that a table added later is not forgotten.
_DELETES = [
    *(
        table.delete().where(table.c.instance_uuid == bindparam("doomed"))
        for table in schema.metadata.tables.values()
        if "instance_uuid" in table.c and table is not schema.audit
    ),
    schema.instances.delete().where(schema.instances.c.uuid == bindparam("doomed")),
]


def delete_instance(runtime: Runtime, uuid: str) -> None:
    """The caller holds the instance's lock."""
    with sql_store(runtime).writing() as connection:
        for statement in _DELETES:
            connection.execute(statement, {"doomed": uuid})
