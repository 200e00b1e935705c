"""Prometheus metrics. Each app has its own registry, so several can live in one process."""

from __future__ import annotations

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.requests = self._counter("requests", "Inference requests answered.", "status")
        self.reloads = self._counter("reloads", "Attempts to reload.", "outcome")
        self.inferences = self._counter("inferences", "Requests that the model ran.")
        self.request_seconds = self._histogram("request", "From a successful request's head to its answer.")
        self.queue_seconds = self._histogram("queue", "A request's wait for a worker.")
        self.compute_seconds = self._histogram("compute", "One run of the model.")
        self.waiting = Gauge("armnn_queued_requests", "Requests waiting.", ["model"], registry=self.registry)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"armnn_{name}", meaning, ["model", *labels], registry=self.registry)

    def _histogram(self, name: str, meaning: str) -> Histogram:
        return Histogram(
            f"armnn_{name}_duration_seconds", meaning, ["model"], registry=self.registry, buckets=_SECONDS
        )


class ModelMetrics:
    """One model's series, looked up once instead of at each request."""

    def __init__(self, metrics: Metrics, model: str) -> None:
        self.requests = cache(lambda status: metrics.requests.labels(model, int(status)))
        self.reloads = metrics.reloads.labels(model, "success")
        self.failed_reloads = metrics.reloads.labels(model, "failure")
        self.inferences = metrics.inferences.labels(model)
        self.request_seconds = metrics.request_seconds.labels(model)
        self.queue_seconds = metrics.queue_seconds.labels(model)
        self.compute_seconds = metrics.compute_seconds.labels(model)
        self.waiting = metrics.waiting.labels(model)
