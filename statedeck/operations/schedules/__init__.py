"""Starts one instance for each occurrence of a workflow's schedule, and lets operators pause that."""

from statedeck.operations.schedules.controls import control_schedule, pause, resume, retry
from statedeck.operations.schedules.progress import progress_of
from statedeck.operations.schedules.running import Scheduler, chores, start_due
from statedeck.operations.schedules.status import (
    NoScheduleError,
    ScheduleStatus,
    list_schedules,
    status_of,
    troubled_schedules,
)

__all__ = [
    "NoScheduleError",
    "ScheduleStatus",
    "Scheduler",
    "chores",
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
