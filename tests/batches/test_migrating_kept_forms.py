from statedeck.operations import batches
from tests.batches.support import nonzero
from tests.runtime.test_migrating_kept_forms import refund, submitted


def test_an_instance_that_lacks_a_renamed_field_has_nowhere_to_go(shop, runtime):
    runtime.publish(refund())
    waiting, _ = submitted(runtime, total=50), submitted(runtime, total=7, amount=7)
    runtime.publish(refund("amount"))

    batch = shop.freeze(batches.Migrate("refund", 1, 2), workflow="refund")

    assert nonzero(batch.forecasts) == {"applies": 1, "cannot": 1}
    assert nonzero(shop.run(batch).results) == {"success": 1, "skipped": 1}
    (item,) = shop.items(batch, result="skipped")
    assert (item.uuid, "reads context.request.amount" in item.detail) == (waiting, True)
    assert runtime.get_instance(waiting).definition_version == 1
