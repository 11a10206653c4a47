"""The resource that every asset and check uses: one home, the engine's run, and its report."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import dagster as dg
from dagster_duckdb import DuckDBResource
from duckdb import DuckDBPyConnection

from memory_pipeline.build.run import Run
from memory_pipeline.errors import GateFailed, MemoryPipelineError, Offence
from memory_pipeline.llm.work import extract_pending, queue_backfill
from memory_pipeline.orchestration.liveness import living
from memory_pipeline.orchestration.redaction import INTERRUPTS, Result, redacting_errors
from memory_pipeline.orchestration.reports import RunReport, StageReport, save_report
from memory_pipeline.orchestration.upkeep import tidy_runs
from memory_pipeline.store.home import Home
from memory_pipeline.store.tables import DUCKDB_CONFIG

Counts = Mapping[str, int | float]


class ReportedRun:
    def __init__(self, home: Home, model_run: str | None = None) -> None:
        self.home = home
        self.model_run = model_run  # calls already made elsewhere, whose budget this run shares
        self.run = Run(home, connect=_open_work_database)
        self.report = RunReport(run_id="", started_at=home.now())
        self.interrupted = False
        self._errors: list[MemoryPipelineError] = []
        self._offences: list[Offence] = []

    @property
    def error(self) -> MemoryPipelineError | None:
        if self._offences:
            return GateFailed(self._offences)
        return self._errors[0] if self._errors else None

    def stage(self, name: str, work: Callable[[], Counts]) -> Counts:
        """Do one stage's work, and put its time and counts in the report."""
        start = time.perf_counter()
        counts = self.attempt(name, work)
        self.report.stages[name] = StageReport(round(time.perf_counter() - start, 3), dict(counts))
        return counts

    def ask_model(self) -> Counts:
        """Make the calls that are due. Other runs and purges don't wait for the provider: the run lock is let go."""

        def unlocked() -> Counts:
            self.run.release()
            return extract_pending(self.home, self.model_run)

        return self.stage("receipts", unlocked)

    def ask_model_again(self, months: Collection[str]) -> None:
        """About the messages of these months that today's prompt and model haven't read."""
        if self.attempt("claims", lambda: queue_backfill(self.home, months)):
            self.ask_model()

    def check(self, gate: str) -> list[Offence]:
        start = time.perf_counter()
        offences = self.attempt(gate, lambda: self.run.check(gate))
        self.report.stages[gate] = StageReport(round(time.perf_counter() - start, 3), {})
        self.report.gates[gate] = len(offences)
        self._offences += offences
        return offences

    def attempt(self, name: str, work: Callable[[], Result]) -> Result:
        try:
            return redacting_errors(name, work, self._errors.append)
        except INTERRUPTS:
            self.interrupted = True
            raise

    @contextmanager
    def serving(self, context: dg.InitResourceContext) -> Iterator["ReportedRun"]:
        assert context.run and context.instance
        instance, self.report = context.instance, replace(self.report, run_id=context.run.run_id)
        with ExitStack() as stack:
            stack.enter_context(living(self.home, self.report.run_id))
            save_report(self.home, self.report)
            stack.callback(self._finish)
            stack.enter_context(self.run)
            tidy_runs(self.home, instance)
            yield self

    def _finish(self) -> None:
        error = self.error
        if isinstance(error, GateFailed):  # `published` verifies the gates again, and may be the one to find out
            self.report.gates.update(Counter(offence.gate for offence in error.offences))
        self.report = replace(
            self.report,
            finished_at=self.home.now(),
            outcome="interrupted" if self.interrupted else "failed" if error else "succeeded",
            error=str(error) if error else None,
        )
        save_report(self.home, self.report)


RunResource = dg.ResourceParam[ReportedRun]


def run_resource(start: Callable[[], ReportedRun]) -> dg.ResourceDefinition:
    @dg.resource(description="The home, and the run that holds its run lock and its work database.")
    def consolidation(context: dg.InitResourceContext) -> Iterator[ReportedRun]:
        with start().serving(context) as run:
            yield run

    return consolidation


@contextmanager
def _open_work_database(path: Path) -> Iterator[DuckDBPyConnection]:
    duckdb = DuckDBResource(database=str(path), connection_config=DUCKDB_CONFIG)
    # After an error the resource leaves its connection open, and with it DuckDB's lock on the file.
    with duckdb.get_connection() as connection, closing(connection):
        yield connection
