"""A request as plain JSON, which a scenario expects and the simulator shows."""

from typing import NamedTuple

from statedeck.data import JsonObject


class MadeRequest(NamedTuple):
    """One that a simulation made. `unmasked` is only ever compared."""

    instance_uuid: str
    command: str
    unmasked: JsonObject
    masked: JsonObject
