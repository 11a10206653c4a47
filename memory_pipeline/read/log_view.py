"""What one read may see of the log itself. It needs no snapshot, so it works when derived data is damaged."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from memory_pipeline.read.scope import Scope
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.evidence import Message, Ruling
from memory_pipeline.schema.times import END_OF_TIME
from memory_pipeline.store import erasure, ledger
from memory_pipeline.store.log import Log
from memory_pipeline.store.receipts import Receipt, list_receipts


class LogView:
    """The messages in scope, without the private ones, and what else the log says of them."""

    def __init__(self, log: Log, scope: Scope) -> None:
        self._log, self._scope = log, scope
        self.space = scope.space

    def messages(self) -> Iterator[Message]:
        return filter(self._scope.sees, self._log.messages(self.space))

    def count_private(self) -> int:
        return len(self._private_ids)

    def tombstones(self) -> list[str]:
        return erasure.tombstones(self._log, self.space)

    def receipts(self) -> list[Receipt]:
        """A model's reply may repeat any line that it saw."""
        return [each for each in list_receipts(self._log, self.space) if self._hidden_ids.isdisjoint(each.lines)]

    def rulings(self) -> Iterator[Ruling]:
        for ruling in self._log.rulings(self.space):
            spans = tuple(span for span in ruling.spans if span.evidence_id not in self._hidden_ids)
            is_later = ruling.observed_at > self._scope.known_at and ruling.action is not Action.OWNER
            is_about_others = (ruling.spans and not spans) or ruling.details.get("evidence_id") in self._hidden_ids
            if not (ruling.action is Action.FORGET or is_later or is_about_others):
                yield replace(ruling, spans=spans)

    def ledger(self) -> Iterator[tuple[ledger.Record, list[tuple[ledger.Mark, datetime]]]]:
        marks = ledger.marks(self._log, self.space, self._scope.known_at)
        for record in ledger.records(self._log, self.space, self._scope.known_at):
            if self._hidden_ids.isdisjoint(record.evidence_ids):
                yield record, marks.get(record.id, [])

    @cached_property
    def _private_ids(self) -> set[str]:
        return {message.id for message in self._log.private_messages(self.space, decrypt=False)}

    @cached_property
    def _hidden_ids(self) -> set[str]:
        if self._scope.project is None and self._scope.known_at == END_OF_TIME:
            return self._private_ids
        return self._private_ids | {each.id for each in self._log.messages(self.space) if not self._scope.sees(each)}
