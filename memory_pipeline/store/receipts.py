"""A model's replies, kept in the log so that no rebuild pays for them again."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memory_pipeline.errors import BadInput
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.times import from_micros, to_micros
from memory_pipeline.store import queue
from memory_pipeline.store.log import WHOLE_SPACE, Log, Partition
from memory_pipeline.store.queue import Batch, Pair, Priority

_COLUMNS = "space, lines, members, answered, pairs, prompt, model, reply, recorded_at"
_IDS = "(SELECT value FROM json_each(?))"


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    """One reply. It names messages by id, so it means the same in any home that holds them."""

    space: str
    lines: tuple[str, ...]  # every message that the model saw: line 1 of the prompt is the first
    members: tuple[str, ...]  # those that it was asked about
    answered: tuple[str, ...]  # those that the reply covers: fewer if it was cut off, none if it was unusable
    prompt: str  # the prompt's version
    model: str
    reply: str
    recorded_at: datetime
    pairs: tuple[Pair, ...] = ()  # what it was asked about, in place of members

    def __post_init__(self) -> None:
        if not set(self.answered) <= set(self.members) <= set(self.lines) or len(set(self.lines)) < len(self.lines):
            raise BadInput("A receipt's `lines` are distinct ids, and include its `members`, as those do `answered`.")
        if not {span.evidence_id for pair in self.pairs for span in pair} <= set(self.lines):
            raise BadInput("A receipt's `lines` include the messages of its `pairs`.")

    @property
    def batch(self) -> Batch:
        return Batch(self.space, self.lines, self.members, self.pairs)

    @property
    def key(self) -> str:
        return derive_id("r", self.batch.key, self.prompt, self.model)


def log_receipt(log: Log, receipt: Receipt) -> None:
    """Make it the newest receipt of the messages that it answers, and mark their months as stale."""
    with log.transaction() as connection:
        _delete(log, receipt)
        position = log.reserve()
        ids = (json.dumps(ids) for ids in (receipt.lines, receipt.members, receipt.answered, receipt.pairs))
        reply = (receipt.prompt, receipt.model, receipt.reply, to_micros(receipt.recorded_at))
        connection.execute(
            f"INSERT INTO receipts (position, key, {_COLUMNS}) VALUES ({', '.join('?' * 11)})",
            (position, receipt.key, receipt.space, *ids, *reply),
        )
        connection.executemany(
            "INSERT INTO receipt_lines VALUES (?, ?, ?, ?)",
            [(receipt.space, id, position, id in receipt.answered) for id in receipt.lines],
        )
        log.touch(_partitions(log, receipt.space, receipt.answered), position, restate=True)
        log.touch([Partition(receipt.space, WHOLE_SPACE)] if receipt.pairs else [], position)


def list_receipts(log: Log, space: str) -> list[Receipt]:
    """A space's receipts, oldest first."""
    return _select(log, "space = ?", space)


def pair_receipts(log: Log, space: str) -> list[Receipt]:
    """Oldest first."""
    return _select(log, "space = ? AND pairs != '[]'", space)


def restore_receipts(log: Log, receipts: Iterable[Receipt]) -> int:
    """Log receipts as `list_receipts` gave them, after their messages, and count those that were added.

    One that saw a missing, private or forgotten message is left out, because its reply may hold that message's words.
    """
    added = 0
    for receipt in receipts:
        with log.transaction():
            whole = len(log.messages_by_id(receipt.space, receipt.lines)) == len(receipt.lines)
            if whole and not _select(log, "space = ? AND key = ?", receipt.space, receipt.key):
                log_receipt(log, receipt)
                added += 1
    return added


def receipts_answering(log: Log, space: str, ids: Collection[str]) -> list[Receipt]:
    """Every receipt that covers one of these messages, oldest first."""
    lines = f"SELECT receipt FROM receipt_lines WHERE space = ? AND evidence_id IN {_IDS} AND answered"
    return _select(log, f"position IN ({lines})", space, json.dumps(list(ids)))


def newest_receipts(log: Log, space: str, ids: Collection[str]) -> dict[str, Receipt]:
    """The receipt that each of these messages uses, if it has one."""
    wanted = set(ids)
    return {id: receipt for receipt in receipts_answering(log, space, ids) for id in receipt.answered if id in wanted}


def forget_receipts(log: Log, space: str, evidence_ids: Collection[str]) -> None:
    """Delete the receipts and jobs that saw these messages, and queue their other members again."""
    forgotten = set(evidence_ids)
    with log.transaction():
        queued: set[str] = set()
        for job in queue.jobs(log, space):
            queued.update(job.batch.members)
            if not forgotten.isdisjoint(job.batch.lines):
                queue.remove(log, job.batch)
                queue.enqueue(log, job.batch.without(forgotten), job.priority)
        lines = f"SELECT receipt FROM receipt_lines WHERE space = ? AND evidence_id IN {_IDS}"
        doomed = _select(log, f"position IN ({lines})", space, json.dumps(list(forgotten)))
        used = newest_receipts(log, space, {id for receipt in doomed for id in receipt.answered})
        for receipt in doomed:
            _delete(log, receipt)
            orphans = {id for id in receipt.answered if used[id] == receipt} - queued - forgotten
            queue.enqueue(log, receipt.batch.only(orphans, dropping=forgotten), Priority.NEW)
        if used:
            log.touch(_partitions(log, space, used), log.reserve(), restate=True)


def _delete(log: Log, receipt: Receipt) -> None:
    with log.transaction() as connection:
        deleted = connection.execute(
            "DELETE FROM receipts WHERE space = ? AND key = ? RETURNING position", (receipt.space, receipt.key)
        ).fetchall()
        connection.executemany(
            "DELETE FROM receipt_lines WHERE space = ? AND evidence_id = ? AND receipt = ?",
            [(receipt.space, id, position) for (position,) in deleted for id in receipt.lines],
        )


def _partitions(log: Log, space: str, ids: Collection[str]) -> set[Partition]:
    with log.connection() as connection:
        query = f"SELECT month FROM messages WHERE space = ? AND id IN {_IDS}"
        return {Partition(space, month) for (month,) in connection.execute(query, (space, json.dumps(list(ids))))}


def _select(log: Log, where: str, *arguments: object) -> list[Receipt]:
    with log.connection() as connection:
        rows = connection.execute(f"SELECT {_COLUMNS} FROM receipts WHERE {where} ORDER BY position", arguments)
        return [_to_receipt(row) for row in rows]


def _to_receipt(row: Any) -> Receipt:
    space, lines, members, answered, pairs, prompt, model, reply, recorded_at = row
    return Receipt(
        space=space,
        lines=tuple(json.loads(lines)),
        members=tuple(json.loads(members)),
        answered=tuple(json.loads(answered)),
        pairs=queue.pairs_from_json(pairs),
        prompt=prompt,
        model=model,
        reply=reply,
        recorded_at=from_micros(recorded_at),
    )
