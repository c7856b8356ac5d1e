"""Starts one instance for each occurrence of a workflow's schedule, and lets operators pause that."""

from statedeck.jobs.kinds.schedule import start_due
from statedeck.operations.schedules.controls import control_schedule, pause, resume, retry
from statedeck.operations.schedules.status import (
    NoScheduleError,
    ScheduleStatus,
    list_schedules,
    status_of,
    troubled_schedules,
)
from statedeck.runtime.schedule_progress import progress_of

__all__ = [
    "NoScheduleError",
    "ScheduleStatus",
    "control_schedule",
    "list_schedules",
    "pause",
    "progress_of",
    "resume",
    "retry",
    "start_due",
    "status_of",
    "troubled_schedules",
]
