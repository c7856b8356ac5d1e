"""What the end of an instance means for its parent, and for the children that are bound to it.

A child is bound if its `onParentEnd` is not "leave". The parent's last commit leaves a job for each, and
takes no child's lock. So that a child which is to be terminated cannot outrun its job, whatever is about to
run its commands first asks `is_doomed`. A timer or a join asks `awaits_its_fate`, and so also lets an event
from the parent go first.
"""

from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from statedeck.runtime.ids import new_uuid
from statedeck.runtime.services import Services
from statedeck.store.durable import Internals, ParentLink
from statedeck.store.jobs import PARENT_END, Job, join_job


def is_doomed(services: Services, internals: Internals) -> bool:
    """Whether the end of its parent, or of an ancestor, is about to terminate it."""
    link = internals.parent_link
    return link is not None and link.on_parent_end == "terminate" and awaits_its_fate(services, internals)


def awaits_its_fate(services: Services, internals: Internals) -> bool:
    """Whether its parent has ended, or is about to, and its `onParentEnd` has yet to be carried out."""
    link = internals.parent_link
    if link is None or link.on_parent_end == "leave" or link.has_ended:
        return False
    parent = services.store.get_internals(link.uuid)
    return parent is None or not parent.has_bound_children or is_doomed(services, parent)


def after_run(
    services: Services, uuid: str, internals: Internals, has_ended: bool, born: Mapping[str, ParentLink]
) -> tuple[Internals, list[Job]]:
    """`born` are the children of this run, which are not stored yet."""
    jobs, now = [], services.options.now()
    if (link := internals.parent_link) is not None:
        if has_ended and not link.has_ended:
            jobs.append(join_job(new_uuid(), link.uuid, now))
        if link.is_event_held and internals.execution is None:
            jobs.append(_job_for(uuid, now))
            link = replace(link, is_event_held=False)
        internals = replace(internals, parent_link=replace(link, has_ended=has_ended))
    if has_ended and internals.has_bound_children:
        running = services.store.get_running_children(uuid)
        links = {child: each.parent_link for child, each in running.items()} | dict(born)
        jobs += [
            _job_for(child, now) for child, each in links.items() if each and each.on_parent_end != "leave"
        ]
        internals = replace(internals, has_bound_children=False)
    return internals, jobs


def _job_for(child_uuid: str, due_at: datetime) -> Job:
    return Job(PARENT_END, new_uuid(), due_at, child_uuid)
