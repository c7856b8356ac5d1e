"""The `harness` fixture. Pytest loads this in every run, so the rest is imported only once it is used."""

from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from statedeck.testing import Harness


@pytest.fixture
def statedeck_workflows() -> Any:
    """What `harness` is made from. Override it to return a definition, a Runtime, or a list of them."""
    return []


@pytest.fixture
def harness(statedeck_workflows: Any) -> "Harness":
    """A new Statedeck Harness, with its own store and clock."""
    from statedeck.testing import Harness

    is_several = isinstance(statedeck_workflows, list | tuple)
    return Harness(*statedeck_workflows) if is_several else Harness(statedeck_workflows)
