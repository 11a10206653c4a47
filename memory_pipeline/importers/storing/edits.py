"""Finds the earlier wordings that a file has replaced: in a note, and under an app's own id for a message."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

from memory_pipeline.importers.storing.messages import KEY_LENGTH
from memory_pipeline.importers.storing.withdrawals import Reason, Withdrawals, sentences
from memory_pipeline.schema.evidence import Message
from memory_pipeline.store import note_paragraphs
from memory_pipeline.store.log import Log


def follow_note(
    log: Log, withdrawals: Withdrawals, space: str, file: str, held: Sequence[Message], *, dry_run: bool
) -> None:
    """`held` are the user's paragraphs that the note has now."""
    before, now = note_paragraphs.paragraphs_of(log, space, file), {message.id for message in held}
    arrived = [id for id in now if not before.get(id)]
    left = before.keys() - now
    elsewhere = {id for id in left if _is_in_another_note(log, space, id, file)}
    gone = log.messages_by_id(space, left - elsewhere)
    kept = _sentences_of(held) if gone else set()
    for id in arrived:
        withdrawals.reinstate(space, id)
    for message in gone.values():
        withdrawals.withdraw(message, Reason.LEFT_NOTE, kept=kept)
    if not dry_run and (arrived or left):
        with log.transaction():
            note_paragraphs.mark_paragraphs(log, space, file, arrived, present=True)
            note_paragraphs.mark_paragraphs(log, space, file, gone, present=False)
            note_paragraphs.drop_paragraphs(log, space, file, elsewhere)


def follow_wordings(log: Log, withdrawals: Withdrawals, keyed: Sequence[Message], added: set[str]) -> int:
    """Counts the `added` messages that the log had in other words. Words that the file still has are left alone."""
    query = "SELECT id FROM messages WHERE space = ?1 AND id > ?2 AND id < ?2 || 'g'"
    in_file = defaultdict(list)
    for message in keyed:
        in_file[message.space, message.id[:KEY_LENGTH]].append(message)
    edited = 0
    with log.transaction(write=False) as connection:
        for key, wordings in in_file.items():
            new = [message for message in wordings if message.id in added]
            logged = {id for (id,) in connection.execute(query, key)} - {m.id for m in new} if new else set()
            if not logged:
                continue
            edited += len(new)
            kept = _sentences_of(wordings)
            for earlier in log.messages_by_id(key[0], logged - {m.id for m in wordings}).values():
                # Two accounts may number one chat's messages differently, so the number alone proves no edit.
                if earlier.observed_at == new[0].observed_at or earlier.file == new[0].file:
                    withdrawals.withdraw(earlier, Reason.EDITED, kept=kept)
    return edited


def _is_in_another_note(log: Log, space: str, id: str, file: str) -> bool:
    return any(other != file and os.path.lexists(other) for other in note_paragraphs.notes_holding(log, space, id))


def _sentences_of(messages: Iterable[Message]) -> set[str]:
    return {words for message in messages for _, words in sentences(message)}
