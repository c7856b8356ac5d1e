"""An instance's data as a page shows it: now or as of a step, masked, and cut to a size that is quick."""

import itertools
from typing import Any, NamedTuple

from statedeck.data import JsonObject, changes_between, encode
from statedeck.design.document import exists, value_at
from statedeck.masking import NO_SECRETS, Secrets, masked_at, under_keys
from statedeck.operations.instances.past_context import context_as_of
from statedeck.operations.reporting.documents import secrets_of, to_json
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.text import Location, format_path, shorten

_MOST_VALUES = 600
_MOST_CHARACTERS = 20_000
_MOST_CHANGES = 30
_CHANGE_LENGTH = 200


class Excerpt(NamedTuple):
    """`text` is empty for an empty object. `value` is what it spells out, masked and cut in the same way."""

    text: str
    is_shortened: bool
    value: JsonObject


class ShownChange(NamedTuple):
    """A side is None where the key was not there."""

    path: str
    before: str | None
    after: str | None


class DataView(NamedTuple):
    context: Excerpt
    metadata: Excerpt
    state: str
    event_name: str | None = None
    changes: tuple[ShownChange, ...] = ()
    more_changes: int = 0
    # The leaves that a step in a statechart left active.
    active_states: tuple[str, ...] = ()


class _Shower:
    def __init__(self, runtime: Runtime, secrets: Secrets, reveal: bool) -> None:
        self._masker = runtime.options.masker
        self._secrets = secrets
        self._reveal = reveal

    def _masked(self, value: Any) -> Any:
        return value if self._reveal else self._masker.mask_knowing(value, self._secrets)

    def excerpt(self, data: JsonObject) -> Excerpt:
        room = [_MOST_VALUES]
        shown = self._masked(_first_values(data, room))
        text = to_json(shown, indent=2) if data else ""
        return Excerpt(shorten(text, _MOST_CHARACTERS), room[0] < 0 or len(text) > _MOST_CHARACTERS, shown)

    def path(self, path: Location) -> str:
        return format_path(tuple(self._masked(path)))

    def value(self, data: JsonObject, path: Location) -> str | None:
        if not exists(data, path):
            return None
        brief = under_keys(path, _first_values(value_at(data, path), [_CHANGE_LENGTH]))
        return shorten(to_json(masked_at(self._masked(brief), path)), _CHANGE_LENGTH)


def _first_values(value: Any, room: list[int]) -> Any:
    """A copy that stops when the room is used up. The room then goes below zero."""

    def fits(_: object) -> bool:
        room[0] -= 1
        return room[0] >= 0

    if isinstance(value, dict):
        return {key: _first_values(item, room) for key, item in itertools.takewhile(fits, value.items())}
    if isinstance(value, list):
        return [_first_values(item, room) for item in itertools.takewhile(fits, value)]
    # Well past what is shown, so that a secret is masked before it is cut in two.
    return value[: 2 * _MOST_CHARACTERS] if isinstance(value, str) else value


def view_of_now(runtime: Runtime, instance: Instance, reveal: bool) -> DataView:
    show = _Shower(runtime, secrets_of(runtime, instance), reveal)
    return DataView(show.excerpt(instance.context), show.excerpt(instance.metadata), instance.current_state)


def view_of_step(runtime: Runtime, instance: Instance, step: str, reveal: bool) -> DataView:
    event_name, state, before, after, leaves = context_as_of(runtime, instance, step)
    secrets = secrets_of(runtime, instance) | runtime.options.masker.secrets_in(before, after)
    show = _Shower(runtime, secrets, reveal)
    return _view_of_change(show, before, after, instance.metadata, state, event_name)._replace(
        active_states=leaves
    )


def view_of_simulated(
    runtime: Runtime, before: JsonObject, after: JsonObject, metadata: JsonObject, state: str
) -> DataView:
    """Not masked: the data is what the viewer typed, or was masked when it was copied from an instance."""
    return _view_of_change(
        _Shower(runtime, NO_SECRETS, reveal=True), before, after, metadata, state, "simulated"
    )


def _view_of_change(
    show: _Shower,
    before: JsonObject,
    after: JsonObject,
    metadata: JsonObject,
    state: str,
    event_name: str | None,
) -> DataView:
    paths = [change.path for change in changes_between(encode(before), encode(after))] if event_name else []
    changes = (
        ShownChange(show.path(at), show.value(before, at), show.value(after, at))
        for at in paths[:_MOST_CHANGES]
    )
    more = max(len(paths) - _MOST_CHANGES, 0)
    return DataView(show.excerpt(after), show.excerpt(metadata), state, event_name, tuple(changes), more)


def step_document(runtime: Runtime, instance: Instance, step: str, reveal: bool) -> JsonObject:
    """The whole context as of a step."""
    _, state, before, after, _ = context_as_of(runtime, instance, step)
    masker = runtime.options.masker
    context = (
        after if reveal else masker.mask(after, secrets_of(runtime, instance) | masker.secrets_in(before))
    )
    return {"step": step, "state": state, "context": context}
