"""The one back-off and parking, for every kind of job."""

from msgspec.structs import replace

from statedeck.jobs.outcomes import Retry
from statedeck.records import RetryPolicy
from statedeck.runtime.failures import describe_failure
from statedeck.runtime.options import Options
from statedeck.runtime.retries import next_attempt_at
from statedeck.store.jobs import Job


def backed_off(job: Job, retry: Retry, policy: RetryPolicy, options: Options) -> Job:
    """The job after a failed attempt, which `job.attempts` already counts."""
    job, now = replace(job, last_error=describe_failure(retry.error)), options.now()
    due_at = (
        None
        if retry.is_final
        else next_attempt_at(policy, job.attempts, now, retry.error, options.has_jitter)
    )
    return replace(job, due_at=due_at, parked_at=None if due_at else now)
