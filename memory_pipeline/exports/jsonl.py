"""`export jsonl`: a space's log, but for its private messages. `ingest` reads it again."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from memory_pipeline import progress
from memory_pipeline.config import read_toml
from memory_pipeline.exports import Export
from memory_pipeline.exports.files import write_file
from memory_pipeline.exports.text import json_text
from memory_pipeline.importers.log_export import lines
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.times import END_OF_TIME
from memory_pipeline.stages.vocabulary import load_vocabulary
from memory_pipeline.store import erasure, ledger
from memory_pipeline.store.home import Home
from memory_pipeline.store.receipts import list_receipts

_KIND_OF = {model: kind for kind, model in lines.KINDS.items()}
_MESSAGES_A_STEP = 5_000


def export_log(home: Home, path: Path, space: str, project: str | None, known_at: datetime | None) -> Export:
    """It reads the log and no snapshot, so it works before a run, and when derived data is damaged."""
    path = path / "memory.jsonl" if path.is_dir() else path
    load_vocabulary(home.topics_file)  # a fault in the file is reported now, and not by the import
    with home.log.transaction(write=False):
        excerpt = _Excerpt(home, space, project, known_at or END_OF_TIME)
        write_file(path, (f"{json_text(line)}\n" for line in excerpt.objects()), lambda head: lines.HEADER in head[:40])
    return Export(format="jsonl", path=str(path), files=1, messages=excerpt.messages, private_omitted=excerpt.private)


class _Excerpt:
    """The messages in scope, and what else the log says of them."""

    def __init__(self, home: Home, space: str, project: str | None, known_at: datetime) -> None:
        self._home, self._log, self._space, self._project, self._known_at = home, home.log, space, project, known_at
        self._left_out = {message.id for message in home.log.private_messages(space, decrypt=False)}
        self.private = len(self._left_out)
        self.messages = 0

    def objects(self) -> Iterator[object]:
        yield {lines.HEADER: lines.VERSION}
        yield _named(lines.SettingsLine.of(self._home.config))
        for key, settings in read_toml(self._home.topics_file).items():
            yield _named(lines.TopicLine(key=key, settings=settings))
        for message in self._messages():
            yield message.model_dump(mode="json", exclude_defaults=True)
        for id in erasure.tombstones(self._log, self._space):
            yield _named(lines.ForgottenLine(space=self._space, id=id))
        for found in (self._receipts(), self._decisions(), self._forecasts()):
            yield from map(_named, found)
        yield {lines.END: True}

    def _messages(self) -> Iterator[lines.MessageLine]:
        fields = lines.MessageLine.model_fields.keys() - {"time"}
        for message in self._log.messages(self._space):
            if message.observed_at > self._known_at or (self._project and message.project not in (None, self._project)):
                self._left_out.add(message.id)
                continue
            self.messages += 1
            if self.messages % _MESSAGES_A_STEP == 0:
                progress.advance("Exporting", self.messages)
            yield lines.MessageLine.model_construct(time=message.said_at, **{f: getattr(message, f) for f in fields})

    def _receipts(self) -> Iterator[lines.ReceiptLine]:
        for receipt in list_receipts(self._log, self._space):
            if self._left_out.isdisjoint(receipt.lines):  # a reply may repeat any line that the model saw
                yield lines.ReceiptLine(**asdict(receipt))

    def _decisions(self) -> Iterator[lines.DecisionLine]:
        for decision in self._log.decisions(self._space):
            spans = [span for span in decision.spans if span.evidence_id not in self._left_out]
            is_later = decision.observed_at > self._known_at and decision.action is not Action.OWNER
            is_about_others = (decision.spans and not spans) or decision.details.get("evidence_id") in self._left_out
            if not (decision.action is Action.FORGET or is_later or is_about_others):
                yield lines.DecisionLine(
                    space=self._space,
                    action=decision.action,
                    time=decision.observed_at,
                    spans=[(span.evidence_id, span.start, span.end) for span in spans],
                    note=decision.note,
                    details=lines.Details(**decision.details),
                )

    def _forecasts(self) -> Iterator[lines.ForecastLine]:
        marks = ledger.marks(self._log, self._space, self._known_at)
        for record in ledger.records(self._log, self._space, self._known_at):
            if self._left_out.isdisjoint(record.evidence_ids):
                yield lines.ForecastLine(space=self._space, marks=marks.get(record.id, []), **record._asdict())


def _named(line: BaseModel) -> dict[str, object]:
    return {_KIND_OF[type(line)]: line.model_dump(mode="json", exclude_unset=True)}
