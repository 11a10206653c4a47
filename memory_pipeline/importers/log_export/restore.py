"""Puts back what an export holds besides its messages. It only ever adds, and what the home already has stands."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel

from memory_pipeline.config import read_toml
from memory_pipeline.errors import BadInput
from memory_pipeline.importers.entries import Note, Rejected
from memory_pipeline.importers.log_export.lines import (
    ForecastLine,
    ForgottenLine,
    MessageLine,
    ReceiptLine,
    RulingLine,
    SettingsLine,
    TopicLine,
)
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.evidence import Ruling, Span
from memory_pipeline.schema.times import END_OF_TIME
from memory_pipeline.stages.vocabulary import add_topic
from memory_pipeline.store import erasure, ledger
from memory_pipeline.store.home import Home
from memory_pipeline.store.receipts import Receipt, restore_receipts

_OTHER_TEXT = "it is about a message whose id has other text in this space. Import the export into an empty home"


class Restoration:
    """The state of one file's import."""

    def __init__(self) -> None:
        self._texts: dict[tuple[str, str], int] = {}  # a hash of each of the file's messages
        self._forgotten: set[tuple[str, str]] = set()
        self._logged: dict[str, Counter[Hashable]] = {}  # by space, the rulings that the file has not yet matched
        self._owners: defaultdict[str, set[str]] = defaultdict(set)  # by space, the names that only the home gives
        self._marks: dict[str, dict[str, list[tuple[ledger.Mark, datetime]]]] = {}
        self._added: Counter[str] = Counter()
        self._still_here = 0
        self._remarks: list[Note | Rejected] = []

    def expect(self, message: MessageLine) -> None:
        self._texts[message.space, message.id] = hash(message.text)

    def restore(self, lines: Sequence[tuple[str, BaseModel]], home: Home) -> None:
        with home.log.transaction():
            for place, line in lines:
                try:
                    self._restore(home, line)
                except BadInput as error:
                    self._remarks.append(Rejected(place, str(error).removesuffix(".")))

    def report(self) -> Iterator[Note | Rejected]:
        yield from self._remarks
        if added := [f"{kind} ({count:,})" for kind, count in self._added.items() if count]:
            yield Note(f"Also restored: {', '.join(added)}.")
        if self._still_here:
            yield Note(f"Forgotten in the export, but still here: {self._still_here:,}. Only `forget` erases them.")

    def _restore(self, home: Home, line: BaseModel) -> None:
        match line:
            case SettingsLine():
                self._compare(line, SettingsLine.of(home.config))
            case TopicLine():
                self._added["topics"] += _restore_topic(home, line)
            case ForgottenLine():
                self._forgotten.add((line.space, line.id))
                self._added["tombstones"] += erasure.add_tombstone(home.log, line.space, line.id, home.now())
                self._still_here += len(home.log.messages_by_id(line.space, [line.id]))
            case ReceiptLine():
                self._check_texts(home, line.space, line.lines)
                self._added["receipts"] += restore_receipts(home.log, [Receipt(**dict(line))])
            case RulingLine():
                self._added["decisions"] += self._restore_ruling(home, line)
            case ForecastLine():
                self._added["forecasts"] += self._restore_forecast(home, line)

    def _compare(self, exported: SettingsLine, own: SettingsLine) -> None:
        for name, value in exported:
            if value != getattr(own, name):
                setting = f"{name} = {json.dumps(value, ensure_ascii=False)}"
                self._remarks.append(Note(f"The exported home had `{setting}`. Set that too, for the same facts."))

    def _restore_ruling(self, home: Home, line: RulingLine) -> bool:
        space, log = line.space, home.log
        if space not in self._logged:
            self._logged[space] = Counter(map(_identity, log.rulings(space)))
            self._owners[space].update(log.owners(space))
        ruling = Ruling(
            space=space,
            action=line.action,
            observed_at=line.time,
            spans=tuple(Span(*span) for span in line.spans),
            note=line.note,
            details=line.details.model_dump(exclude_unset=True),
        )
        self._owners[space].difference_update(line.details.names)
        if self._logged[space][identity := _identity(ruling)]:
            self._logged[space][identity] -= 1
            return False
        ids = {span.evidence_id for span in ruling.spans}
        readable = self._check_texts(home, space, ids)
        if log.ids_in_use(space, ids) - readable:  # forgotten or private here, and a note may repeat their words
            ruling = replace(ruling, note=None)
        if line.action is Action.OWNER:
            ruling = replace(ruling, details={"names": sorted({*line.details.names, *self._owners[space]})})
        log.add_ruling(ruling)
        return True

    def _restore_forecast(self, home: Home, line: ForecastLine) -> bool:
        self._check_texts(home, line.space, line.evidence_ids)
        if line.space not in self._marks:
            entered = {record.id for record in ledger.records(home.log, line.space, END_OF_TIME)}
            marks = ledger.marks(home.log, line.space, END_OF_TIME)
            self._marks[line.space] = {id: marks.get(id, []) for id in entered}
        entries = self._marks[line.space]
        if is_new := line.id not in entries:
            record = ledger.Record(**line.model_dump(exclude={"space", "marks"}))
            ledger.append(home.log, line.space, [record], seen=False)
        before = entries.get(line.id, [])
        new = [mark for mark in line.marks if mark not in before]
        for what, marked_at in new:
            ledger.mark(home.log, line.space, line.id, what, marked_at)
        entries[line.id] = [*before, *new]
        return is_new

    def _check_texts(self, home: Home, space: str, ids: Collection[str]) -> set[str]:
        """The ids of the messages that the home can read. Each must be the file's, and not a namesake."""
        found = home.log.messages_by_id(space, ids)
        for id, message in found.items():
            if self._texts.get((space, id)) != hash(message.text) and (space, id) not in self._forgotten:
                raise BadInput(_OTHER_TEXT)
        return set(found)


def _identity(ruling: Ruling) -> Hashable:
    """Without what `forget` blanks, so that a second import doesn't bring that back."""
    details = {} if ruling.action is Action.OWNER else ruling.details
    return ruling.action, ruling.observed_at, ruling.spans, json.dumps(details, sort_keys=True)


def _restore_topic(home: Home, line: TopicLine) -> bool:
    if line.key in read_toml(home.topics_file):
        return False
    try:
        add_topic(home.topics_file, line.key, **line.settings)
    except (BadInput, TypeError):  # its message would quote the file
        raise BadInput("its topic can't be added. Mend the line, or use `memory-pipeline topics --add`") from None
    return True
