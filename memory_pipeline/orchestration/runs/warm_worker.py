"""The warm process that consolidates for `Memory(background=True)` and the server.

It reads one order a line, and answers each with a line. It ends when its input does, so it follows its parent.
It calls the engine without Dagster, whose own records take several times as long as a small run.
"""

import gc
import os
import sys
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pydantic import TypeAdapter

from memory_pipeline import progress
from memory_pipeline.errors import GateFailed, Offence, RunFailed, explain
from memory_pipeline.store.home import Home


@dataclass(frozen=True, slots=True, kw_only=True)
class Order:
    now: datetime  # by the parent's clock
    changed: bool  # whether the parent has seen the log grow
    scan: bool  # import the watched folders
    expire: bool  # apply `retention_days`


@dataclass(slots=True)
class RunOutcome:
    ran: bool = False
    error: str | None = None
    offences: list[Offence] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


ORDER, OUTCOME = TypeAdapter(Order), TypeAdapter(RunOutcome)


class Worker:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._home: Home | None = None
        self._running_since: float | None = None

    def obey(self, order: Order) -> RunOutcome:
        self._order, self._running_since, outcome = order, None, RunOutcome(notices=(notices := progress.Notices()))
        try:
            with progress.reporting_to(notices):
                self._home = self._home or self._open()
                self._catch_up(self._home, order, outcome)
        except BaseException as error:  # a panic in Polars is no Exception
            outcome.error = str(explain("run", error))
            outcome.offences = error.offences if isinstance(error, GateFailed) else []
        return outcome

    def _now(self) -> datetime:
        """It stands still during an import, so that no message is dated in the parent's future."""
        seconds = 0 if self._running_since is None else time.monotonic() - self._running_since
        return self._order.now + timedelta(seconds=seconds)

    def _open(self) -> Home:
        """Loads now what the first message would otherwise wait for."""
        import memory_pipeline.schema.models  # noqa: F401
        from memory_pipeline import embedding, judges

        home = Home(self._folder, self._now)
        if home.config.embedding.model != "none":
            embedding.warm_up(home.config.embedding)
            import lancedb  # noqa: F401
        judges.warm_up(home.config)
        gc.freeze()  # or each run would search the libraries' many objects for garbage
        return home

    def _catch_up(self, home: Home, order: Order, outcome: RunOutcome) -> None:
        from memory_pipeline.build.forget.retention import forget_expired
        from memory_pipeline.build.maintenance.rollback import is_rolled_back
        from memory_pipeline.build.run import run_engine
        from memory_pipeline.build.staleness import unpublished
        from memory_pipeline.importers.watched_folders import import_watched
        from memory_pipeline.llm.work import has_work

        if order.scan:
            import_watched(home)
        if order.expire:
            forget_expired(home)
        if is_rolled_back(home):
            raise RunFailed("The home was rolled back, so no run starts by itself. `memory-pipeline run` resumes them.")
        if order.changed or unpublished(home) or has_work(home):
            outcome.ran, self._running_since = True, time.monotonic()
            run_engine(home)


def _main(folder: str) -> None:
    worker, answers = Worker(folder), os.dup(1)
    os.dup2(2, 1)  # what a library prints is no answer
    for line in sys.stdin.buffer:
        answer = OUTCOME.dump_json(worker.obey(ORDER.validate_json(line))) + b"\n"
        try:
            while answer:
                answer = answer[os.write(answers, answer) :]
        except BrokenPipeError:
            return


if __name__ == "__main__":
    _main(sys.argv[1])
