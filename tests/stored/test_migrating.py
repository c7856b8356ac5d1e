"""Instances that a release stored migrate by today's rules."""

import json

from tests.stored import shop


def test_a_rename_leaves_every_stored_deadline_where_it_was(runtime):
    runtime.publish(json.loads(json.dumps(shop.order(3)).replace('"new"', '"open"')))
    postponed = runtime.find_by_key("order", "waiting")
    waiting = runtime.store.find_instance_uuids("order", 1, 100, states=["new"])
    deadlines = {uuid: runtime.get_instance(uuid).expires_at for uuid in waiting}

    moved = runtime.migrate_instances("order", 1, 3, states=["new"], state_mapping={"new": "open"}).migrated

    assert postponed.expires_at.year == 2031 and postponed.uuid in [each.uuid for each in moved]
    assert [each.expires_at for each in moved] == [deadlines[each.uuid] for each in moved]
