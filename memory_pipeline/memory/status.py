"""`status`: the engine's counts, beside the last run's report."""

from dataclasses import dataclass

from memory_pipeline.build import status
from memory_pipeline.build.failure import standing_failure
from memory_pipeline.build.status import LogCounts, Published, Waiting
from memory_pipeline.errors import Damaged
from memory_pipeline.llm.work import QueueStatus, queue_status
from memory_pipeline.orchestration.reports import RunReport, last_run
from memory_pipeline.read.proportions import Share
from memory_pipeline.read.review import rated_right
from memory_pipeline.schema.enums import Action
from memory_pipeline.store.home import Home


@dataclass(frozen=True, slots=True, kw_only=True)
class HomeStatus:
    home: str
    log: LogCounts
    published: Published | None
    waiting: Waiting
    model_queue: QueueStatus | None  # None with the local extractor
    last_run: RunReport | None
    rated_right: Share  # of the facts that the owner rated in `review --sample`
    problems: list[str]  # `status --check` fails if there are any


def home_status(home: Home, space: str | None) -> HomeStatus:
    waiting, run = status.waiting(home, space), last_run(home)
    problems = [status.overdue(home, waiting)]
    try:
        published = status.published(home, space)
    except Damaged as error:
        published = None
        problems.append(str(error))
    problems.append(standing_failure(home))
    return HomeStatus(
        home=str(home.path),
        log=status.log_counts(home, space),
        published=published,
        waiting=waiting,
        model_queue=queue_status(home) if home.config.extraction.extractor == "openai" else None,
        last_run=run,
        rated_right=rated_right(home.log.rulings(space, Action.RATE)),
        problems=list(filter(None, problems)),
    )
