"""Records how a call ended: its cost, its receipt, what becomes of its job, and what it says about the provider."""

from dataclasses import replace
from datetime import datetime, timedelta

from memory_pipeline.llm.costs import price
from memory_pipeline.llm.extractor import circumstances
from memory_pipeline.llm.pair_prompt import parse_verdicts
from memory_pipeline.llm.provider import CallOutcome
from memory_pipeline.llm.reply import parse_reply, well_formed
from memory_pipeline.store import queue
from memory_pipeline.store.home import Home
from memory_pipeline.store.provider_calls import Call, Health, Result, find_call, health_of, save_call, save_health
from memory_pipeline.store.queue import Batch, Job
from memory_pipeline.store.receipts import Receipt, log_receipt

MOST_STRIKES = 3
FIRST_PAUSE = timedelta(minutes=2)
LONGEST_PAUSE = timedelta(hours=6)
LONGEST_RETRY_AFTER = timedelta(days=1)
# Isolating one bad message fails about six times in a row. Twice that, and the model is at fault, not a message.
MOST_UNUSABLE_REPLIES = 12
_WEIGHT_OF_THINKING = 4  # a reply that is all thought costs the most, and a smaller batch rarely helps
_THINKS_TOO_LONG = (
    "the model spends all of `max_output_tokens` on thinking; switch that off with `reasoning_effort` or "
    "`extra_body`, or raise the limit"
)


def record(home: Home, outcome: CallOutcome) -> None:
    """All in one transaction. Recording an outcome again changes nothing."""
    log, result = home.log, Result(outcome["result"])
    with log.transaction():
        call = find_call(log, outcome["call"])
        if call is None or call.result not in (None, Result.LOST):
            return
        health = health_of(log, call.provider)
        # The job is gone if one of its messages was forgotten meanwhile, and then the reply must not be kept.
        job = queue.find(log, call.space, call.job)
        if job and result is Result.ANSWERED:
            result = _keep_reply(home, call, job, well_formed(outcome["reply"]))
        # A batch that brings down a healthy provider again and again is treated like any other bad batch.
        if job and (result is Result.UNUSABLE or (result is Result.UNAVAILABLE and not health.failures)):
            _strike(home, call, job, split=result is Result.UNUSABLE)
        if not (result is Result.UNUSABLE and job and job.strikes):  # a known bad message says nothing new
            save_health(log, _health_after(health, result, outcome, home.now()))
        input_tokens, output_tokens = outcome.get("input_tokens", 0), outcome.get("output_tokens", 0)
        money = price(home.config.extraction, input_tokens, output_tokens)
        spent = replace(call, input_tokens=input_tokens, output_tokens=output_tokens, money=money)
        save_call(log, replace(spent, result=result, seconds=outcome.get("seconds", 0.0)))


def _keep_reply(home: Home, call: Call, job: Job, reply: str) -> Result:
    batch = job.batch
    answered = () if batch.pairs else parse_reply(reply).answered(batch)
    verdicts = parse_verdicts(reply, batch.pairs)
    receipt = Receipt(
        space=batch.space,
        lines=batch.lines,
        members=batch.members,
        answered=answered,
        pairs=batch.pairs,
        prompt=call.prompt,
        model=call.model,
        reply=reply,
        recorded_at=home.now(),
    )
    log_receipt(home.log, receipt)
    if not (answered or verdicts):
        return Result.UNUSABLE
    queue.remove(home.log, batch)
    queue.enqueue(home.log, batch.only(batch.members[len(answered) :]), job.priority)
    queue.enqueue(home.log, Batch.of_pairs(batch.space, [p for p in batch.pairs if p not in verdicts]), job.priority)
    return Result.ANSWERED


def _strike(home: Home, call: Call, job: Job, *, split: bool) -> None:
    """Halve a failing batch until one message is left, try that without its context, and then give it up.

    Pairs with no usable reply are given up at once, since the trained judge has an answer for them.
    """
    batch, strikes = job.batch, job.strikes + 1
    is_hopeless = strikes >= MOST_STRIKES or (split and bool(batch.pairs))
    if len(batch.members) > 1 and (split or is_hopeless):
        middle = len(batch.members) // 2
        queue.remove(home.log, batch)
        for half in (batch.members[:middle], batch.members[middle:]):
            queue.enqueue(home.log, batch.only(half), job.priority)
    elif is_hopeless:
        today = circumstances(call.prompt, call.provider, home.config.extraction)
        queue.update(home.log, replace(job, strikes=strikes, given_up_with=today))
    elif split and batch.lines != batch.members:
        queue.remove(home.log, batch)
        queue.enqueue(home.log, Batch(batch.space, batch.members, batch.members), job.priority, strikes)
    else:
        queue.update(home.log, replace(job, strikes=strikes))


def _health_after(health: Health, result: Result, outcome: CallOutcome, now: datetime) -> Health:
    # Calls that were already in flight when a pause began neither end it nor double it.
    overtaken = health.is_paused(now) and not health.misconfigured
    problem = outcome.get("problem")
    if result is Result.ANSWERED:
        return health if overtaken else Health(health.provider, unsupported=health.unsupported)
    if result is Result.UNSUPPORTED:
        return replace(health, unsupported=tuple(sorted({*health.unsupported, outcome["unsupported"]})))
    if result is Result.UNUSABLE:
        thought = outcome.get("only_thought")
        health = replace(health, unusable_replies=health.unusable_replies + (_WEIGHT_OF_THINKING if thought else 1))
        if health.unusable_replies < MOST_UNUSABLE_REPLIES:
            return health
        problem = (
            _THINKS_TOO_LONG
            if thought
            else (
                f"{health.unusable_replies} calls in a row gave no usable reply ({problem or 'no list of claims'}); "
                "try a higher `max_output_tokens` or another model"
            )
        )
    failures = health.failures + (not overtaken)
    backoff = min(FIRST_PAUSE * 2 ** min(failures - 1, 16), LONGEST_PAUSE)
    asked = timedelta(seconds=min(outcome.get("retry_after_seconds", 0.0), LONGEST_RETRY_AFTER.total_seconds()))
    until = max(now + max(backoff, asked), health.paused_until or now)
    return replace(
        health, failures=failures, paused_until=until, problem=problem, misconfigured=result is Result.MISCONFIGURED
    )
