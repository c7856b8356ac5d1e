"""An instance is not moved to a version that reads a form's value which the instance never got."""

import pytest


def refund(field="total", kept_as="request", when=None, **review):
    form = {"type": "object", "properties": {field: {"type": "number"}}}
    approve = {"guard": {"name": "small", "when": when or f"context.{kept_as}.{field} <= 500"}}
    states = {
        "new": {"events": {"Submit": {"input": form, "saveAs": kept_as, "targetState": "queued"}}},
        "queued": {"events": {"Take": {"targetState": "review"}}},
        "review": {"events": {"Approve": approve | {"targetState": "paid"}}, **review},
        "paid": {},
    }
    return {"name": "refund", "initialState": "new", "states": states}


def submitted(runtime, **subject):
    uuid = runtime.create_instance("refund").uuid
    runtime.trigger_event(uuid, "Submit", subject=subject)
    return uuid


@pytest.mark.parametrize("dry_run", [True, False])
@pytest.mark.parametrize(
    ("renamed", "path"), [({"field": "amount"}, "request.amount"), ({"kept_as": "claim"}, "claim.total")]
)
def test_one_that_filled_in_the_old_form_stays_and_is_told_why(runtime, renamed, path, dry_run):
    runtime.publish(refund())
    waiting, fresh = submitted(runtime, total=50), runtime.create_instance("refund").uuid
    runtime.publish(refund(**renamed))

    result = runtime.migrate_instances("refund", 1, 2, dry_run=dry_run)

    assert [each.uuid for each in result.migrated] == [fresh]
    (skipped,) = result.skipped
    assert skipped.uuid == waiting
    assert f"Version 2 reads context.{path}, which it does not have" in skipped.reason
    runtime.trigger_event(waiting, "Take")
    assert runtime.trigger_event(waiting, "Approve").to_state == "paid"


@pytest.mark.parametrize(
    ("subject", "target"),
    [
        ({"total": 5, "amount": 5}, refund("amount")),
        ({"total": 5}, refund("amount", when="get(context.request, 'amount', 0) <= 500")),
        ({"total": 5}, refund("amount", context={"request": {"amount": 1}})),
        ({"note": "It is no better off on version 1."}, refund(when="context.request.total <= 800")),
    ],
    ids=["has it", "is tested for", "is written on the way", "was read before"],
)
def test_one_that_loses_nothing_by_it_moves(runtime, subject, target):
    runtime.publish(refund())
    uuid = submitted(runtime, **subject)
    runtime.publish(target)

    assert [each.uuid for each in runtime.migrate_instances("refund", 1, 2).migrated] == [uuid]


def test_a_transform_can_carry_the_value_over(runtime):
    runtime.publish(refund())
    uuid = submitted(runtime, total=50)
    runtime.publish(refund("amount"))

    runtime.migrate_instances(
        "refund",
        1,
        2,
        transform_context=lambda context, _: {"request": {"amount": context["request"]["total"]}},
    )

    assert runtime.get_instance(uuid).definition_version == 2
