"""Figures for Prometheus. Those about runs and workers come from the database, so only the API need be scraped."""

from collections.abc import Iterator, Mapping
from http import HTTPMethod
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from db import deliveries, roster, runs
from db.database import Database
from db.errors import UnavailableError
from db.tables import CPU, GPU, now
from whyfit.replies import Status

SECONDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 120)


class Metrics(Collector):
    def __init__(self, database: Database) -> None:
        self._database, self._registry = database, CollectorRegistry()
        call = ["method", "route"]
        self._requests = Counter("whyfit_requests", "Replies.", [*call, "status"], registry=self._registry)
        self._seconds = Histogram(
            "whyfit_request_seconds", "Time to reply.", call, buckets=SECONDS, registry=self._registry
        )
        ProcessCollector(registry=self._registry)
        self._registry.register(self)

    def count(self, method: str, route: str, status: int, seconds: float) -> None:
        method = method if method in HTTPMethod.__members__ else "other"  # a caller must not be able to add series
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            stored = self._stored()
        except UnavailableError:
            stored = []
        yield GaugeMetricFamily("whyfit_database_up", "Whether the database answered.", bool(stored))
        yield from stored

    def _stored(self) -> list[GaugeMetricFamily]:
        with self._database.read() as session:
            counts = dict.fromkeys(get_args(Status), 0) | runs.count_by_status(session)
            backlog, alive, due = runs.backlog(session), roster.alive(session), deliveries.count(session)
        none = dict.fromkeys((CPU, GPU), 0.0)
        queued = none | {queue: count for queue, count, _ in backlog}
        waited = none | {queue: (now() - oldest).total_seconds() for queue, _, oldest in backlog}
        workers = {queue: float(sum(queue in worker.queues for worker in alive)) for queue in none}
        return [
            _gauge("whyfit_runs", "Stored runs.", "status", counts),
            _gauge("whyfit_queued_runs", "Runs that wait for a worker.", "queue", queued),
            _gauge("whyfit_oldest_queued_seconds", "The age of the oldest run that waits.", "queue", waited),
            _gauge("whyfit_workers", "Workers that are alive.", "queue", workers),
            GaugeMetricFamily("whyfit_undelivered_webhooks", "Of runs that have ended.", due),
        ]


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(name, meaning, labels=[label])
    for each, value in values.items():
        gauge.add_metric([each], value)
    return gauge
