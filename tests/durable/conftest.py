import pytest

from tests.runtime.conftest import background, called, gate, observed, run_worker, seen, start  # noqa: F401
from tests.runtime.support import workflow


@pytest.fixture
def family(runtime, start):  # noqa: F811
    """Starts a parent, and gives the handles of it and its children."""

    def family(states, child_states, items=(1, 2), **context):
        runtime.register(workflow(child_states, name="item"))
        order = start(states, context={"items": list(items), **context})
        return order, [runtime.get_handle(each.uuid) for each in runtime.get_children(order.uuid)]

    return family


@pytest.fixture
def subjects(runtime):
    subjects = []
    runtime.command("collect")(lambda subject, ctx: subjects.append(subject))
    return subjects
