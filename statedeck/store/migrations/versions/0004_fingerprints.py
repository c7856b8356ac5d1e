"""Instances keep the fingerprints of their secrets, starting with those that their records listed."""

import json

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text, column, select, table

from statedeck.masking import Secrets

revision = "0004"
down_revision = "0003"

_ROWS_AT_ONCE = 500


def upgrade() -> None:
    fingerprints = op.create_table(
        "statedeck_fingerprints",
        Column("id", BigInteger().with_variant(Integer(), "sqlite"), primary_key=True),
        Column("instance_uuid", Text().with_variant(Text(collation="C"), "postgresql"), nullable=False),
        Column("fingerprints", Text, nullable=False),
    )
    op.create_index("statedeck_fingerprints_by_instance", "statedeck_fingerprints", ["instance_uuid"])
    for name in ("statedeck_history", "statedeck_checkpoints"):
        log, last_id = table(name, column("id"), column("instance_uuid"), column("record", Text)), 0
        quoting = select(log).where(log.c.record.contains('"quotedSecrets":')).order_by(log.c.id)
        while rows := op.get_bind().execute(quoting.where(log.c.id > last_id).limit(_ROWS_AT_ONCE)).all():
            found = [(row.instance_uuid, json.loads(row.record).get("quotedSecrets", ())) for row in rows]
            op.bulk_insert(
                fingerprints,
                [
                    {
                        "instance_uuid": uuid,
                        "fingerprints": json.dumps(sorted(Secrets.of(quoted).fingerprints)),
                    }
                    for uuid, quoted in found
                ],
            )
            last_id = rows[-1].id
