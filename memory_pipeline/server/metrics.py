"""What /metrics shows: counts and times, with no name of a space or a token."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from memory_pipeline.memory import Memory

_PREFIX = "memory_pipeline"


class Metrics(Collector):
    def __init__(self, memory: Memory) -> None:
        self._memory, self._registry = memory, CollectorRegistry()
        self._requests = Counter(
            f"{_PREFIX}_requests", "Requests answered.", ["method", "route", "status"], registry=self._registry
        )
        self._seconds = Histogram(
            f"{_PREFIX}_request_seconds", "Time to answer.", ["method", "route"], registry=self._registry
        )
        ProcessCollector(registry=self._registry)
        self._registry.register(self)

    def count_request(self, verb: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(verb, route, status).inc()
        self._seconds.labels(verb, route).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        head = self._memory._home.log.head()
        yield CounterMetricFamily(f"{_PREFIX}_log_entries", "Messages and rulings logged.", head)
        if background := self._memory._background:
            waiting = max(0, head - background.reached)
            yield GaugeMetricFamily(f"{_PREFIX}_waiting_entries", "Entries that no run has published yet.", waiting)
            yield GaugeMetricFamily(f"{_PREFIX}_run_failing", "1 while runs fail.", bool(background.trouble))
            yield CounterMetricFamily(f"{_PREFIX}_run_seconds", "Time spent in runs.", background.run_seconds)
            runs = CounterMetricFamily(f"{_PREFIX}_runs", "Runs made.", labels=["outcome"])
            for outcome in ("succeeded", "failed"):
                runs.add_metric([outcome], background.runs[outcome])
            yield runs
