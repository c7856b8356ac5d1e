"""Metrics for Prometheus. All come from the database, so every server gives the same ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from flask import Blueprint, Response
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector

from statedeck import Runtime
from statedeck.operations.authoring.versions import version_numbers
from statedeck.operations.monitor.activity import activity_of, all_time, traffic_in
from statedeck.operations.monitor.backlog import count_unfinished, find_backlog
from statedeck.operations.monitor.counts import AllCounts
from statedeck.operations.monitor.health import worker_health
from statedeck.operations.monitor.rollups import WINDOWS, waiting_since
from statedeck.operations.schedules import list_schedules
from statedeck_web.access import requires
from statedeck_web.mount import current_mount, current_runtime

pages = Blueprint("metrics", __name__)


@pages.get("/metrics")
@requires("viewer")
def scrape() -> Response:
    registry = CollectorRegistry()
    registry.register(_Figures())
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Figures(Collector):
    def collect(self) -> Iterable[Metric]:
        runtime = current_runtime()
        names = list(version_numbers(runtime))
        yield from _counts(runtime, names, current_mount().counts.all())
        yield from _activity(runtime, names)
        yield from _health(runtime)
        yield from _queued_work(runtime)
        standings = {(each.workflow_name, each.status): 1 for each in list_schedules(runtime)}
        yield _family("schedules", "1 for each schedule's status.", ("workflow", "status"), standings)


def _family(name: str, meaning: str, labels: Sequence[str], values: Mapping[Any, float]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"statedeck_{name}", meaning, labels=labels)
    for key, value in values.items():
        family.add_metric([str(part) for part in key], value)
    return family


def _counts(runtime: Runtime, names: list[str], counts: AllCounts) -> Iterator[Metric]:
    if counts.counted_at is None:  # No figure is better than a false zero.
        return
    now = runtime.now()
    place = ("workflow", "version", "state")
    tallies = [((name, t.version, t.state), t) for name in names for t in counts.of(name).in_states()]
    instances = {(*key, "active" if t.is_active else "finished"): t.instances for key, t in tallies}
    yield _family("instances", "Instances in each state, parents too.", (*place, "status"), instances)
    totals = {
        (name, status): counts.of(name).total(active=status == "active")
        for name in names
        for status in ("active", "finished")
    }
    yield _family("workflow_instances", "Instances, each counted once.", ("workflow", "status"), totals)
    ages = {key: (now - t.oldest).total_seconds() for key, t in tallies if t.is_active}
    yield _family("oldest_instance_age_seconds", "The longest wait in each active state.", place, ages)
    stuck = Counter[tuple[str, str]]()
    for share in counts.of(None).shares:
        stuck[share.cause.workflow, share.cause.kind] += share.instances
    yield _family("stuck_instances", "Instances that need attention.", ("workflow", "kind"), stuck)
    soon = {(name,): counts.of(name).expiring for name in names}
    yield _family("expiring_instances", "Instances with a timeout due within the hour.", ("workflow",), soon)
    age = (now - counts.counted_at).total_seconds()
    yield _family("count_age_seconds", "How long ago the instances were counted.", (), {(): age})


def _activity(runtime: Runtime, names: list[str]) -> Iterator[Metric]:
    sums = {(name, v): each for name, versions in all_time(runtime).items() for v, each in versions.items()}
    owner = ("workflow", "version")
    yield _family("events_total", "Events, failed or not.", owner, {k: s.events for k, s in sums.items()})
    failures = {key: each.failures for key, each in sums.items()}
    yield _family("failures_total", "Error routes taken and attempts that raised.", owner, failures)
    moves = {(*key, *move): times for key, each in sums.items() for move, times in traffic_in(each).items()}
    yield _family("transitions_total", "Steps taken.", (*owner, "from_state", "event", "to_state"), moves)
    stays = {
        (name, state, statistic): seconds
        for name in names
        for state, stay in activity_of(runtime, name, WINDOWS["1h"]).time_in_state.items()
        for statistic, seconds in (("median", stay.median), ("p95", stay.p95))
    }
    meaning = "How long instances had been in a state, of those that left it in the last hour."
    yield _family("time_in_state_seconds", meaning, ("workflow", "state", "statistic"), stays)


def _queued_work(runtime: Runtime) -> Iterator[Metric]:
    meaning = "Queued events that have not finished."
    yield _family("executions", meaning, ("workflow", "status"), count_unfinished(runtime))
    now = runtime.now()
    waits = {(each.workflow, each.work): (now - each.since).total_seconds() for each in find_backlog(runtime)}
    meaning = "The longest wait for a worker, once it is 5 s."
    yield _family("backlog_age_seconds", meaning, ("workflow", "work"), waits)


def _health(runtime: Runtime) -> Iterator[Metric]:
    now, health, waiting = runtime.now(), worker_health(runtime), waiting_since(runtime)
    yield _family("workers_running", "Workers with a recent heartbeat.", (), {(): health.running})
    silence = {(): (now - health.last_seen).total_seconds()} if health.last_seen else {}
    yield _family("heartbeat_age_seconds", "The age of the latest heartbeat of any worker.", (), silence)
    yield _family("overdue_timeouts", "Timeouts past their time, up to 10,000.", (), {(): health.overdue})
    lag = (now - waiting).total_seconds() if waiting else 0
    yield _family("rollup_lag_seconds", "The age of the oldest step not added up yet.", (), {(): lag})
