"""The model's part of a run or a backfill, and the state of its queue."""

import threading
from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from queue import SimpleQueue

from memory_pipeline import progress
from memory_pipeline.config import Extraction
from memory_pipeline.errors import RunFailed
from memory_pipeline.llm.batches import plan_backfill, plan_new, queue_new, queue_stale, touched_partitions
from memory_pipeline.llm.costs import add_up, exceeded_budget, price
from memory_pipeline.llm.extractor import Extractor, configured_extractor
from memory_pipeline.llm.leases import PAIR_STAGE, chat_for, is_alive, lease, living_run
from memory_pipeline.llm.outcomes import record
from memory_pipeline.llm.prompt import estimate_tokens
from memory_pipeline.llm.provider import CallOutcome, Request, perform
from memory_pipeline.store import queue
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import WHOLE_SPACE, Partition
from memory_pipeline.store.provider_calls import Result, calls_in_flight, ended_calls, health_of, last_run


@dataclass(frozen=True, slots=True, kw_only=True)
class QueueStatus:
    """Meanwhile the messages have the local extractor's claims, and the pairs the trained judge's links."""

    waiting: int = 0
    given_up: int = 0
    paused_until: datetime | None = None
    problem: str | None = None  # why the last call failed
    over_budget: str | None = None  # the setting that holds the waiting messages back
    waiting_pairs: int = 0
    given_up_pairs: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Estimate:
    messages: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    money: float | None = None


def extract_pending(home: Home, run: str | None = None) -> dict[str, int | float]:
    """Queue what is new, make the calls that the pause and the budgets allow, and return what they cost.

    With `run`, it continues that run, under the same budget.
    """
    extractor = configured_extractor(home)
    if extractor is None:
        return {}
    queued = queue_new(home)
    with living_run(home, run) as run:
        _call_until_stopped(home, extractor, run)
    return {"queued": queued, **report_run(home, run)}


def judge_pending(home: Home, run: str) -> dict[str, int | float]:
    """Continue a run with the pairs that have been queued since, and return what those cost."""
    if (extractor := configured_extractor(home)) is None:
        return {}
    with living_run(home, run):
        _call_until_stopped(home, extractor, run)
    return report_run(home, run, PAIR_STAGE)


def report_run(home: Home, run: str, stage: str | None = None) -> dict[str, int | float]:
    """The figures of a run, or of one stage of it. It tells the person about anything that is left waiting."""
    status = queue_status(home, run)
    waiting = f"{status.waiting} messages wait for the model, and have the local extractor's claims meanwhile"
    if stage or (status.waiting_pairs and not status.waiting):
        waiting = f"{status.waiting_pairs} pairs wait for the model, and have the trained judge's links meanwhile"
    if status.paused_until:
        progress.notice(f"{waiting}. It is paused until {status.paused_until:%Y-%m-%d %H:%M} UTC: {status.problem}.")
    elif status.over_budget:
        progress.notice(f"{waiting}. Another call could exceed `extraction.{status.over_budget}`.")
    calls = [call for call in ended_calls(home.log, run) if stage in (None, call.stage)]
    cost = {name: value for name, value in asdict(add_up(calls)).items() if value is not None}
    if stage:
        return {**cost, "waiting": status.waiting_pairs, "given_up": status.given_up_pairs}
    return {**cost, "waiting": status.waiting, "given_up": status.given_up}


def has_work(home: Home) -> bool:
    """Whether a run that started now would make a call."""
    extractor = configured_extractor(home)
    if extractor is None or health_of(home.log, extractor.provider).is_paused(home.now()):
        return False
    if any(is_alive(home, call) for call in calls_in_flight(home.log)):
        return False
    _, input_tokens = _backlog(home, extractor)
    return input_tokens is not None and not exceeded_budget(home, extractor.settings, None, input_tokens)


def queue_status(home: Home, run: str | None = None) -> QueueStatus:
    """A run's budget is measured against `run`, by default the one that made the last call."""
    extractor = configured_extractor(home)
    if extractor is None:
        return QueueStatus()
    unqueued, input_tokens = _backlog(home, extractor)
    jobs, health = queue.jobs(home.log), health_of(home.log, extractor.provider)
    run = run or (None if unqueued else last_run(home.log))  # new messages belong to a run that has yet to start
    over_budget = None
    if input_tokens is not None:
        over_budget = exceeded_budget(home, extractor.settings, run, input_tokens)
    return QueueStatus(
        waiting=unqueued + sum(len(job.batch.members) for job in jobs if not job.given_up_with),
        given_up=sum(len(job.batch.members) for job in jobs if job.given_up_with),
        paused_until=health.paused_until if health.is_paused(home.now()) else None,
        problem=health.problem,
        over_budget=over_budget,
        waiting_pairs=sum(len(job.batch.pairs) for job in jobs if not job.given_up_with),
        given_up_pairs=sum(len(job.batch.pairs) for job in jobs if job.given_up_with),
    )


def estimate_backfill(home: Home, months: Collection[str] | None = None) -> Estimate:
    """What it would cost to bring these months to today's prompt and model, if no call failed. It changes nothing."""
    extractor = configured_extractor(home)
    if extractor is None:
        return Estimate()
    settings, messages, inputs, outputs = extractor.settings, 0, [], []
    for partition in _partitions(home, months):
        with home.log.transaction(write=False):
            plan = plan_backfill(home, extractor, partition)
            waiting = [job.batch for job in queue.jobs(home.log, *partition) if not job.given_up_with]
            for batch in plan.batches + waiting:
                chat = chat_for(home, extractor, batch)
                messages += len(batch.members)
                inputs.append(extractor.prompt_for(batch).input_tokens(chat))
                # A reply quotes part of its lines and adds fields: about as long as the lines themselves.
                outputs.append(min(estimate_tokens(chat[-1]["content"]), settings.max_output_tokens))
    return Estimate(
        messages=messages,
        calls=len(inputs),
        input_tokens=sum(inputs),
        output_tokens=sum(outputs),
        money=price(settings, sum(inputs), sum(outputs)),
    )


def queue_backfill(home: Home, months: Collection[str] | None = None) -> int:
    """Queue the messages of these months that today's prompt and model haven't read, and count all that wait."""
    extractor = configured_extractor(home)
    if extractor is None:
        return 0
    queue_new(home)
    waiting = 0
    for partition in _partitions(home, months):
        queue_stale(home, extractor, partition)
        waiting += sum(len(job.batch.members) for job in queue.jobs(home.log, *partition) if not job.given_up_with)
    return waiting


def _call_until_stopped(home: Home, extractor: Extractor, run: str) -> None:
    """This thread does all the work on the log; the others only wait for the network."""
    outcomes: SimpleQueue[CallOutcome | Exception] = SimpleQueue()
    in_flight = done = 0
    expected = sum(not job.given_up_with for job in queue.jobs(home.log))
    refusal = None
    while True:
        # Choosing `local` or lowering a budget also stops a run that is under way.
        while not refusal and home.config.extraction == extractor.settings and (request := lease(home, extractor, run)):
            # A daemon, so that Ctrl-C needn't wait for a reply.
            threading.Thread(target=_perform_into, args=(outcomes, request, extractor.settings), daemon=True).start()
            in_flight += 1
        if not in_flight:
            break
        progress.advance("Asking the model", done, max(expected, done + in_flight))
        outcome = outcomes.get()
        if isinstance(outcome, Exception):
            raise outcome
        record(home, outcome)
        in_flight, done = in_flight - 1, done + 1
        if outcome["result"] == Result.MISCONFIGURED:
            refusal = outcome
    if done:
        progress.advance("Asking the model", done, done)
    if refusal and not refusal.get("key_missing"):
        remedy = f'To run without a model, set `extractor = "local"` in {home.config_file}.'
        raise RunFailed(f"{refusal['problem']} {remedy}")


def _perform_into(outcomes: SimpleQueue[CallOutcome | Exception], request: Request, settings: Extraction) -> None:
    try:
        outcomes.put(perform(request, settings))
    except Exception as error:
        outcomes.put(error)


def _backlog(home: Home, extractor: Extractor) -> tuple[int, int | None]:
    """How many messages the next run will queue, and the input tokens of a call that is next in turn, if any is."""
    with home.log.transaction(write=False):
        planned = [batch for partition in touched_partitions(home) for batch in plan_new(home, partition).batches]
        job = queue.next_in_turn(home.log, ())
        batch = job.batch if job else next(iter(planned), None)
        input_tokens = extractor.prompt_for(batch).input_tokens(chat_for(home, extractor, batch)) if batch else None
    return sum(len(batch.members) for batch in planned), input_tokens


def _partitions(home: Home, months: Collection[str] | None) -> list[Partition]:
    partitions = (partition for partition in home.log.partitions() if partition.month != WHOLE_SPACE)
    return [partition for partition in partitions if months is None or partition.month in months]
