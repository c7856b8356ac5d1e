"""Example workflows, with commands that work and touch nothing outside the instance."""

from pathlib import Path

from statedeck.examples.handlers import register_handlers

__all__ = ["EXAMPLES", "PAYOUT_EXAMPLES", "STARTER", "register_handlers"]

_FOLDER = Path(__file__).parent

EXAMPLES = {name: _FOLDER / f"{name}.json" for name in ("order", "approval", "subscription", "contract")}
# A parent and its child. The overview does not offer them, since the schedule would run on a real database.
PAYOUT_EXAMPLES = {name: _FOLDER / f"{name}.json" for name in ("transfer", "payout")}
# What a new editor opens on. It names no handler, so any application can publish it.
STARTER = _FOLDER / "starter.json"
