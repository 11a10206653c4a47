"""Which messages a model has still to read, and how they are grouped into calls."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from memory_pipeline.config import Config
from memory_pipeline.llm.extractor import Extractor, circumstances
from memory_pipeline.llm.prompt import context_excerpt, estimate_tokens, excerpt
from memory_pipeline.schema.enums import Origin, Source
from memory_pipeline.schema.evidence import Message
from memory_pipeline.stages.quarantine import can_back_a_fact
from memory_pipeline.store import queue
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import WHOLE_SPACE, Partition
from memory_pipeline.store.queue import Batch, Priority
from memory_pipeline.store.receipts import log_receipt, newest_receipts, receipts_answering

_OPENING_CONTEXT_LINES = 2


class Plan(NamedTuple):
    """The calls that one month of one space needs."""

    messages: dict[str, Message]
    batches: list[Batch]


def is_for_the_model(message: Message, config: Config) -> bool:
    """Words that a person adopted in review are a claim as they stand."""
    return can_back_a_fact(message, config.importing.trusted_origins) and message.origin != Origin.CONFIRMED


def touched_partitions(home: Home) -> list[Partition]:
    since = queue.queued_to(home.log)
    return [part for part, mark in home.log.partitions().items() if part.month != WHOLE_SPACE and mark.position > since]


def plan_new(home: Home, partition: Partition) -> Plan:
    """The messages with neither a receipt nor a job. Finished batches are never regrouped."""
    messages = {message.id: message for message in home.log.messages(partition.space, month=partition.month)}
    wanted = messages.keys() - _taken(home, partition, messages)
    return Plan(messages, list(_group(messages.values(), wanted, home.config)))


def queue_new(home: Home) -> int:
    """Queue what has reached the log since the last time, and count those messages."""
    head, queued = home.log.head(), 0
    for partition in touched_partitions(home):
        if not (batches := plan_new(home, partition).batches):
            continue
        with home.log.transaction():  # another process may have planned the same messages meanwhile
            taken = _taken(home, partition, [id for batch in batches for id in batch.members])
            for batch in batches:
                queue.enqueue(home.log, batch.only(set(batch.members) - taken), Priority.NEW)
                queued += len(set(batch.members) - taken)
    queue.mark_queued(home.log, head)
    return queued


def plan_backfill(home: Home, extractor: Extractor, partition: Partition) -> Plan:
    """The messages that today's prompt and model have never read, apart from those that have a job."""
    messages = {message.id: message for message in home.log.messages(partition.space, month=partition.month)}
    wanted = messages.keys() - _settled(home, extractor, partition, messages)
    return Plan(messages, list(_group(messages.values(), wanted, home.config)))


def queue_stale(home: Home, extractor: Extractor, partition: Partition) -> None:
    """Queue what it takes to bring one partition to today's prompt and model."""
    plan = plan_backfill(home, extractor, partition)
    with home.log.transaction():
        # After a change back to an earlier model, its receipts serve again.
        newest = newest_receipts(home.log, partition.space, plan.messages)
        for receipt in receipts_answering(home.log, partition.space, plan.messages):
            if extractor.wrote(receipt) and not all(extractor.wrote(newest.get(id)) for id in receipt.answered):
                log_receipt(home.log, receipt)
        settled = _settled(home, extractor, partition, plan.messages)
        for job in queue.jobs(home.log, *partition):
            if job.given_up_with and settled.isdisjoint(job.batch.members):
                queue.remove(home.log, job.batch)
        for batch in plan.batches:
            queue.enqueue(home.log, batch.only(set(batch.members) - settled), Priority.BACKFILL)


def _taken(home: Home, partition: Partition, ids: Collection[str]) -> set[str]:
    with home.log.transaction(write=False):
        queued = {id for job in queue.jobs(home.log, *partition) for id in job.batch.members}
        return queued | newest_receipts(home.log, partition.space, ids).keys()


def _settled(home: Home, extractor: Extractor, partition: Partition, ids: Collection[str]) -> set[str]:
    today = circumstances(extractor.prompt.version, extractor.provider, extractor.settings)
    with home.log.transaction(write=False):
        jobs = [job for job in queue.jobs(home.log, *partition) if job.given_up_with in (None, today)]
        receipts = filter(extractor.wrote, receipts_answering(home.log, partition.space, ids))
    return {id for job in jobs for id in job.batch.members} | {id for receipt in receipts for id in receipt.answered}


def _group(messages: Iterable[Message], wanted: Collection[str], config: Config) -> Iterator[Batch]:
    conversations = defaultdict(list)
    for message in sorted(messages, key=lambda message: (message.observed_at, message.position)):
        # Untrusted tool output is long and may hold anything, so it is not even context.
        if message.role is Source.ASSISTANT or is_for_the_model(message, config):
            conversations[message.project, message.conversation].append(message)
    for conversation in conversations.values():
        yield from _cut(conversation, wanted, config)


def _cut(conversation: Sequence[Message], wanted: Collection[str], config: Config) -> Iterator[Batch]:
    """Consecutive members up to the limits, each after the line that it answers."""
    settings, space = config.extraction, conversation[0].space
    lines: dict[str, None] = {}
    members: list[str] = []
    tokens = 0
    for index, message in enumerate(conversation):
        if message.id not in wanted or message.role is Source.ASSISTANT:
            continue
        size = estimate_tokens(excerpt(message, settings))
        if members and (len(members) == settings.batch_messages or tokens + size > settings.batch_tokens):
            yield Batch(space, tuple(lines), tuple(members))
            lines, members, tokens = {}, [], 0
        for earlier in conversation[max(0, index - (1 if members else _OPENING_CONTEXT_LINES)) : index]:
            if earlier.id not in lines:
                lines[earlier.id] = None
                tokens += estimate_tokens(context_excerpt(earlier))
        lines[message.id] = None
        members.append(message.id)
        tokens += size
    if members:
        yield Batch(space, tuple(lines), tuple(members))
