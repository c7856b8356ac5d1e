"""Operations decide access themselves, whoever calls them."""

import importlib
import inspect
import pkgutil

import pytest

from statedeck import operations
from statedeck.operations import batches
from statedeck.operations.search import Filters
from statedeck.principal import ROLES, NotAllowedError, Principal
from tests.support.principals import ADMIN

# The least role, by the longest of these that an operation's name starts with.
NEEDS = {
    "": "operator",
    "access": "admin",
    "access.accounts.Accounts.own_tokens": "viewer",
    "access.sessions.Sessions.change_password": "viewer",
    "audit": "viewer",
    "authoring": "author",
    "instances.migrating": "author",
}
# They record or compare a name that an operation gave them, or belong to the Python interface.
TAKE_A_NAME = {
    "audit.recording.record",
    "authoring.draft_records.check_owner",
    "batches.storage.Edit.audit",
    "batches.storage.Edit.log",
    "batches.storage.insert",
    "schedules.controls.pause",
    "schedules.controls.resume",
    "schedules.controls.retry",
}


def public_functions():
    for found in pkgutil.walk_packages(operations.__path__, "statedeck.operations."):
        module = importlib.import_module(found.name)
        classes = [each for each in vars(module).values() if inspect.isclass(each)]
        for holder in (module, *classes):
            for function in vars(holder).values():
                if inspect.isfunction(function) and function.__module__ == found.name:
                    name = f"{found.name}.{function.__qualname__}".removeprefix("statedeck.operations.")
                    if "._" not in name:
                        yield name, function


def taking(parameter):
    return {
        name: each for name, each in public_functions() if parameter in inspect.signature(each).parameters
    }


def least_role(name):
    return NEEDS[max((start for start in NEEDS if name.startswith(start)), key=len)]


class Untouchable:
    """Stands for every other argument, the runtime too, so that nothing can be done before the refusal."""

    def __getattr__(self, name):
        raise AssertionError(f"It asked for {name} first.")


def call(operation, principal):
    wanted = inspect.signature(operation).parameters.values()
    named = [each.name for each in wanted if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    operation(**dict.fromkeys(named, Untouchable()) | {"principal": principal})


@pytest.mark.parametrize("name", [name for name in taking("principal") if least_role(name) != "viewer"])
def test_an_operation_refuses_each_lesser_role_before_it_does_anything(name):
    operation, needed = taking("principal")[name], least_role(name)

    for role in ROLES[: ROLES.index(needed)]:
        with pytest.raises(NotAllowedError, match=f"needs the role {needed}"):
            call(operation, Principal("eve", role))


def test_no_operation_takes_a_bare_actor():
    assert len(taking("principal")) > 40
    assert set(taking("actor")) <= TAKE_A_NAME


def test_every_control_of_a_migrating_batch_needs_an_author(sqlite_url, open_runtime):
    runtime = open_runtime(sqlite_url)
    for last in ("b", "c"):
        states = {"a": {"events": {"Go": {"targetState": last}}}, last: {}}
        runtime.publish({"name": "w", "initialState": "a", "states": states})
    plan, everyone = batches.Migrate("w", 1, 2), batches.matching(Filters(workflow="w"))
    batch = batches.create_batch(runtime, plan, everyone, principal=ADMIN, reason="Tidy")
    operator = Principal("olga", "operator")

    for attempt in (
        lambda: batches.create_batch(runtime, plan, everyone, principal=operator, reason="Tidy"),
        lambda: batches.control_batch(runtime, batch.id, "cancel", batches.Order(), principal=operator),
        lambda: batches.retry_failures(runtime, batch.id, principal=operator),
    ):
        with pytest.raises(NotAllowedError, match="needs the role author, and olga has the role operator"):
            attempt()
    assert batches.list_batches(runtime, None, 10)[0] == [batch]
