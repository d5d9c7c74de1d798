"""Prometheus metrics."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from fn_templating.server.answers import RESULTS
from fn_templating.templates.documents.stream import plans
from fn_templating.templates.program import programs

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5)


class Metrics(Collector):
    """Counts calls and the uses of the caches, and serves the counts over HTTP."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        seconds = Histogram(
            "fn_templating_call_duration_seconds",
            "Calls and the time they took, by result.",
            ["result"],
            buckets=_BUCKETS,
            registry=self.registry,
        )
        self._seconds = {result: seconds.labels(result) for result in (*RESULTS, "busy")}
        self.registry.register(self)

    def observe(self, result: str, seconds: float) -> None:
        self._seconds[result].observe(seconds)

    def collect(self) -> Iterator[CounterMetricFamily]:
        lookups = CounterMetricFamily(
            "fn_templating_cache_lookups",
            "Uses of compiled templates and document plans.",
            labels=["cache", "result"],
        )
        for name, cache in (("templates", programs), ("plans", plans)):
            lookups.add_metric([name, "hit"], cache.hits)
            lookups.add_metric([name, "miss"], cache.misses)
        yield lookups

    def serve(self, host: str, port: int) -> int:
        """Returns the port, which matters if it was 0."""
        server, _ = start_http_server(port, host, self.registry)
        return server.server_port
