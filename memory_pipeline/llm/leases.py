"""Hands out jobs, one call at a time, within the pause, the budgets and the concurrency that all processes share."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from filelock import FileLock, Timeout

from memory_pipeline.llm.costs import exceeded_budget, price
from memory_pipeline.llm.extractor import Extractor
from memory_pipeline.llm.prompt import Chat
from memory_pipeline.llm.provider import Request
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.store import queue
from memory_pipeline.store.home import Home
from memory_pipeline.store.provider_calls import (
    Call,
    Result,
    calls_in_flight,
    delete_call,
    find_call,
    health_of,
    save_call,
    spent_by_run,
)
from memory_pipeline.store.queue import Batch, Job, Priority
from memory_pipeline.store.receipts import newest_receipts

PAIR_STAGE = "links"
_STAGES = {Priority.NEW: "extraction", Priority.BACKFILL: "backfill", Priority.PAIRS: PAIR_STAGE}


def new_run_id() -> str:
    return secrets.token_hex(8)


@contextmanager
def living_run(home: Home, run: str | None = None) -> Iterator[str]:
    """A run's id, new unless given. Its leases end with the block, or the moment that the process dies.

    The sign of life is an OS lock on a file of its own, which nobody ever waits for.
    """
    run = run or new_run_id()
    try:
        with FileLock(_sign_of_life(home, run)):
            yield run
    finally:
        _sign_of_life(home, run).unlink(missing_ok=True)


def lease(
    home: Home, extractor: Extractor, run: str, lasting: timedelta | None = None, at_once: int | None = None
) -> Request | None:
    """The next request, or None if none may start now. Give it to `perform`, and the outcome to `record`.

    `run` comes from `living_run`. Where no one process outlives the call, give any id and say how long it is `lasting`.
    A caller that leases ahead, and limits the concurrency itself, says how many leases it may hold `at_once`.
    """
    settings, now = extractor.settings, home.now()
    with home.log.transaction():
        in_flight = _free_lost_jobs(home)
        health = health_of(home.log, extractor.provider)
        # A person who has mended the key should not have to sit out a pause.
        if health.is_paused(now) and not health.misconfigured:
            return None
        proven = not health.failures and spent_by_run(home.log, run).answered_calls
        if len(in_flight) >= ((at_once or settings.concurrency) if proven else 1):
            return None
        job = _next_unanswered(home, extractor, [call.job for call in in_flight])
        if job is None:
            return None
        prompt, chat = extractor.prompt_for(job.batch), chat_for(home, extractor, job.batch)
        input_tokens = prompt.input_tokens(chat)
        if exceeded_budget(home, settings, run, input_tokens):
            return None
        queue.update(home.log, replace(job, attempts=job.attempts + 1))
        call = Call(
            run=run,
            stage=_STAGES[job.priority],
            space=job.batch.space,
            job=job.batch.key,
            provider=extractor.provider,
            prompt=prompt.version,
            model=extractor.model,
            started_at=now,
            expires_at=None if lasting is None else now + lasting,
            input_tokens=input_tokens,
            output_tokens=settings.max_output_tokens,
            money=price(settings, input_tokens, settings.max_output_tokens),
        )
        return Request(
            call=save_call(home.log, call),
            model=extractor.model,
            chat=chat,
            schema=prompt.schema,
            estimated_tokens=input_tokens,
            unsupported=list(health.unsupported),
        )


def abandon(home: Home, call: int, *, sent: bool) -> None:
    """End a lease that will have no outcome. It is charged its input if it may have been `sent`, and else nothing."""
    with home.log.transaction():
        leased = find_call(home.log, call)
        if leased is None or leased.result is not None:
            return
        if sent:
            _lose(home, leased)
            return
        delete_call(home.log, call)
        if job := queue.find(home.log, leased.space, leased.job):
            queue.update(home.log, replace(job, attempts=max(job.attempts - 1, 0)))


def chat_for(home: Home, extractor: Extractor, batch: Batch) -> Chat:
    messages = home.log.messages_by_id(batch.space, batch.lines)
    return extractor.prompt_for(batch).chat(batch, messages, extractor.settings)


def is_alive(home: Home, call: Call) -> bool:
    if call.expires_at is not None:
        return home.now() < call.expires_at
    sign = _sign_of_life(home, call.run)
    if not sign.exists():
        return False
    try:
        with FileLock(sign, blocking=False):
            pass
    except Timeout:
        return True
    with suppress(OSError):
        sign.unlink()
    return False


def _free_lost_jobs(home: Home) -> list[Call]:
    """Ends the calls that nobody waits for any more, and returns the others."""
    alive = []
    for call in calls_in_flight(home.log):
        if is_alive(home, call):
            alive.append(call)
        else:
            _lose(home, call)
    return alive


def _lose(home: Home, call: Call) -> None:
    money = price(home.config.extraction, call.input_tokens, 0)
    save_call(home.log, replace(call, result=Result.LOST, output_tokens=0, money=money))


def _next_unanswered(home: Home, extractor: Extractor, leased: list[str]) -> Job | None:
    """Drops jobs that need no call any more: their receipts were restored, or the settings were changed."""
    while job := queue.next_in_turn(home.log, leased):
        receipts = newest_receipts(home.log, job.batch.space, job.batch.members)
        is_open = not all(extractor.wrote(receipts.get(id)) for id in job.batch.members)
        if extractor.settings.judge_pairs if job.batch.pairs else is_open:
            return job
        queue.remove(home.log, job.batch)
    return None


def _sign_of_life(home: Home, run: str) -> Path:
    return home.path / "leases" / f"{derive_id('', run)}.lock"
