"""The resource that every asset and check uses: the engine's run, and its report.

The in-process executor makes one for a whole run. Any other makes one for each step, and they take turns on the lock.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import dagster as dg
from dagster_duckdb import DuckDBResource
from duckdb import DuckDBPyConnection

from memory_pipeline.build.publish.last_failure import record_failure
from memory_pipeline.build.run import Run
from memory_pipeline.errors import VOLUME, GateFailed, MemoryPipelineError, Offence
from memory_pipeline.llm.leases import new_run_id
from memory_pipeline.llm.pairs import judges_pairs
from memory_pipeline.llm.work import extract_pending, queue_backfill
from memory_pipeline.orchestration.runs.cleanup import tidy_runs
from memory_pipeline.orchestration.runs.error_redaction import INTERRUPTS, Result, redacting_errors
from memory_pipeline.orchestration.runs.failures import failures_of
from memory_pipeline.orchestration.runs.liveness import living
from memory_pipeline.orchestration.runs.reports import RunReport, StageReport, save_report
from memory_pipeline.store.home import Home
from memory_pipeline.store.tables import DUCKDB_CONFIG

RESOURCE_KEY = "consolidation"
Counts = Mapping[str, int | float]


class ReportedRun:
    def __init__(self, home: Home, model_run: str | None = None, *, accept_volume: bool = False) -> None:
        self.home = home
        self.model_run = model_run or new_run_id()  # its calls share a budget, with any already made elsewhere
        self.run = Run(home, connect=_open_work_database, accept_volume=accept_volume)
        self.report = RunReport(run_id="", started_at=home.now())
        self.interrupted = False
        self._has_begun = False  # a run that only reads tables leaves no report
        self._errors: list[MemoryPipelineError] = []
        self._offences: list[Offence] = []

    @property
    def error(self) -> MemoryPipelineError | None:
        if self._offences:
            return GateFailed(self._offences)
        return self._errors[0] if self._errors else None

    def stage(self, name: str, work: Callable[[], Counts], log: logging.Logger) -> Counts:
        """Do one stage's work, and put its time and counts in the report and in the step's log."""
        start = time.perf_counter()
        counts = self.attempt(name, work)
        self.report.stages[name] = StageReport(seconds := round(time.perf_counter() - start, 3), dict(counts))
        told = ", ".join(f"{count_name.replace('_', ' ')} {count:,}" for count_name, count in counts.items())
        log.info(f"{name} took {seconds:.1f} s: {told or 'no model is configured'}.")
        return counts

    def ask_model(self, log: logging.Logger) -> Counts:
        """Make the calls that are due. Other runs and purges don't wait for the provider: the run lock is let go."""

        def unlocked() -> Counts:
            self.run.release()
            return extract_pending(self.home, self.model_run)

        return self.stage("receipts", unlocked, log)

    def ask_model_again(self, months: Collection[str], log: logging.Logger) -> None:
        """About the messages of these months that today's prompt and model haven't read."""
        if self.attempt("claims", lambda: queue_backfill(self.home, months)):
            self.ask_model(log)

    def ask_about_pairs(self, log: logging.Logger) -> None:
        if judges_pairs(self.home.config):
            self.stage("pair_receipts", lambda: self.run.ask_about_pairs(self.model_run) or {"queued": 0}, log)

    def publish(self, log: logging.Logger) -> Counts:
        counts = self.stage("published", self.run.publish, log)
        self.attempt("published", self.run.release)  # the user's steps downstream may take long
        return counts

    def check(self, gates: Collection[str], find: Callable[[], list[Offence]]) -> dict[str, list[Offence]]:
        """The offences of each of these gates. They run together, so they share the time equally."""
        start = time.perf_counter()
        found = self.attempt(", ".join(gates), find)
        seconds = (time.perf_counter() - start) / len(gates)
        by_gate = {gate: [offence for offence in found if offence.gate == gate] for gate in gates}
        for gate, offences in by_gate.items():
            self._offences += offences
            if offences or gate != VOLUME:
                before = self.report.stages.pop(gate, StageReport(0, {}))
                self.report.stages[gate] = StageReport(round(before.seconds + seconds, 3), {})
                self.report.gates[gate] = self.report.gates.get(gate, 0) + len(offences)
        return by_gate

    def attempt(self, name: str, work: Callable[[], Result]) -> Result:
        def reported() -> Result:
            if not self._has_begun:
                self._has_begun = True
                save_report(self.home, self.report)
            return work()

        try:
            return redacting_errors(name, reported, self._errors.append)
        except INTERRUPTS:
            self.interrupted = True
            raise

    @contextmanager
    def serving(self, context: dg.InitResourceContext, prefix: tuple[str, ...]) -> Iterator["ReportedRun"]:
        assert context.run and context.instance
        instance, self.report = context.instance, replace(self.report, run_id=context.run.run_id)
        with ExitStack() as stack:
            stack.enter_context(living(self.home, self.report.run_id))
            stack.callback(self._finish, instance, prefix)
            stack.enter_context(self.run)
            tidy_runs(self.home, instance)
            yield self

    def _finish(self, instance: dg.DagsterInstance, prefix: tuple[str, ...]) -> None:
        if not (self.error or self.interrupted):
            self._errors += filter(None, [failures_of(instance, self.report.run_id, prefix).as_error()])
        if error := self.error:
            record_failure(self.home, error)
        elif not self._has_begun:
            return
        if isinstance(error, GateFailed):  # `published` runs the gates again, and may be the one to find out
            self.report.gates.update(Counter(offence.gate for offence in error.offences))
        self.report = replace(
            self.report,
            finished_at=self.home.now(),
            outcome="interrupted" if self.interrupted else "failed" if error else "succeeded",
            error=str(error) if error else None,
            warnings=[] if error else list(map(str, self.run.falls)),
        )
        save_report(self.home, self.report)


RunResource = dg.ResourceParam[ReportedRun]


def run_resource(start: Callable[[], ReportedRun], prefix: tuple[str, ...] = ()) -> dg.ResourceDefinition:
    @dg.resource(description="The home, and the run that holds its lock and its work database.")
    def consolidation(context: dg.InitResourceContext) -> Iterator[ReportedRun]:
        with start().serving(context, prefix) as run:
            yield run

    return consolidation


@contextmanager
def _open_work_database(path: Path) -> Iterator[DuckDBPyConnection]:
    duckdb = DuckDBResource(database=str(path), connection_config=DUCKDB_CONFIG)
    # After an error the resource leaves its connection open, and with it DuckDB's lock on the file.
    with duckdb.get_connection() as connection, closing(connection):
        yield connection
