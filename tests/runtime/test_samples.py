"""Definitions taken from public projects load unchanged and run."""

import json
import random

import pytest

from statedeck import CommandFailureError, CommandResult, load_definition, validate


@pytest.fixture
def sample_files(samples):
    files = sorted((samples / "definitions").glob("*.json"))
    assert files
    return files


def test_every_sample_is_valid_and_comes_back_as_it_was_written(sample_files):
    for path in sample_files:
        assert validate(path).errors == [], path.name
        assert json.dumps(load_definition(path).to_dict()) == json.dumps(json.loads(path.read_bytes()))


def test_the_guarded_order_has_the_hash_that_duraflows_published(samples):
    definition = load_definition(samples / "definitions" / "ecommerce-order-guarded.json")

    assert (
        definition.content_hash == "sha256:bd26110cf5ce8df2998c5fbbdb6e5ff8ed8468a904a9c3c7df3af6fea5ab7acf"
    )


def test_a_random_walk_through_each_sample_leaves_an_unbroken_history(sample_files, runtime, clock):
    dice = random.Random(1)
    definitions = [load_definition(path) for path in sample_files]
    for name in frozenset().union(*(each.command_names for each in definitions)):
        runtime.command(name)(
            lambda subject, ctx: CommandResult(ok=not ctx.from_state or dice.random() < 0.9)
        )
    for name in frozenset().union(*(each.guard_names for each in definitions)):
        runtime.guard(name)(lambda subject, ctx: dice.random() < 0.8)

    for path, definition in zip(sample_files, definitions, strict=True):
        # Several samples are revisions of one workflow.
        runtime.publish(definition.to_dict() | {"name": path.stem})
        instance = runtime.get_handle(runtime.create_instance(path.stem).uuid)
        for _ in range(30):
            if not (events := instance.get_available_events()):
                break
            clock.advance(minutes=1)
            try:
                instance.trigger_event(dice.choice(events).event_name)
            except CommandFailureError as refusal:
                assert refusal.command_name in definition.command_names

        steps = instance.get_history(limit=1_000)[::-1]
        assert steps, path.name
        assert [definition.initial[0], *(each.to_state for each in steps)] == [
            *(each.from_state for each in steps),
            instance.get_instance().current_state,
        ]
