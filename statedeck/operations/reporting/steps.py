"""Where an instance is and what a step did, in the words that pages, batches and the command line share."""

from collections.abc import Iterable

from statedeck.records import Taken, TriggerResult


def states_after(result: TriggerResult) -> tuple[str, ...]:
    return result.active_states or (result.to_state,)


def has_moved(result: TriggerResult) -> bool:
    return result.to_state != result.from_state or any(each.targets for each in result.taken)


def moves_in_words(taken: Iterable[Taken]) -> list[str]:
    return [
        f"{each.state} → {' and '.join(each.targets)}" if each.targets else f"{each.state} stays"
        for each in taken
    ]
