"""`status`: the engine's counts, beside the last run's report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from memory_pipeline.build import status
from memory_pipeline.build.publish.last_failure import standing_failure
from memory_pipeline.build.status import LogCounts, Published, Waiting
from memory_pipeline.errors import BadInput, Damaged, LogLost
from memory_pipeline.llm.work import QueueStatus, queue_status
from memory_pipeline.orchestration.runs.reports import RunReport, last_run
from memory_pipeline.read.confidence_intervals import Share
from memory_pipeline.read.review_queue import rated_right
from memory_pipeline.schema.enums import Action
from memory_pipeline.stages.vocabulary import load_vocabulary
from memory_pipeline.store.home import Home
from memory_pipeline.store.lock import RunLock

Found = TypeVar("Found")
_EMPTY_LOG = LogCounts(spaces=0, messages=0, private=0, forgotten=0, dated_in_the_future=0, decisions=0)
_NOTHING_WAITS = Waiting(messages=0, decisions=0, since=None, stages=[], vectors=False, purge=False)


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
    """A fault of the home is one of its problems, and never an error."""
    problems: list[str | None] = []

    def unless_faulty(find: Callable[[], Found]) -> Found | None:
        try:
            return find()
        except (Damaged, LogLost, BadInput) as error:
            problems.append(str(error))
            return None

    waiting = unless_faulty(lambda: status.waiting(home, space)) or _NOTHING_WAITS
    problems.append(status.overdue(home, waiting))
    published = unless_faulty(lambda: status.published(home, space))
    problems.append(standing_failure(home))
    unless_faulty(lambda: load_vocabulary(home.topics_file))
    if waiting.purge and not RunLock(home).is_held():
        problems.append(
            "Forgotten messages are hidden, but not yet purged from the home's files. `memory-pipeline run` "
            "finishes that, or says what prevents it."
        )
    uses_model = home.config.extraction.extractor == "openai"
    return HomeStatus(
        home=str(home.path),
        log=unless_faulty(lambda: status.log_counts(home, space)) or _EMPTY_LOG,
        published=published,
        waiting=waiting,
        model_queue=unless_faulty(lambda: queue_status(home)) if uses_model else None,
        last_run=last_run(home),
        rated_right=rated_right(unless_faulty(lambda: home.log.rulings(space, Action.RATE)) or ()),
        problems=list(dict.fromkeys(filter(None, problems))),
    )
