"""`export jsonl`: a space's log, but for its private messages. `ingest` reads it again."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from memory_pipeline import progress
from memory_pipeline.config import read_toml
from memory_pipeline.exports import Export
from memory_pipeline.exports.escaping import json_text
from memory_pipeline.exports.files import write_file
from memory_pipeline.importers.log_export import lines
from memory_pipeline.read.log_view import LogView
from memory_pipeline.read.scope import Scope
from memory_pipeline.schema.times import END_OF_TIME
from memory_pipeline.store.home import Home

_KIND_OF = {model: kind for kind, model in lines.KINDS.items()}
_MESSAGES_A_STEP = 5_000


def export_log(home: Home, path: Path, space: str, project: str | None, known_at: datetime | None) -> Export:
    """It reads the log and no snapshot, so it works before a run, and when derived data is damaged."""
    path = path / "memory.jsonl" if path.is_dir() else path
    known_at = known_at or END_OF_TIME
    log = LogView(home.log, Scope(space=space, project=project, known_at=known_at, valid_at=known_at))
    with home.log.transaction(write=False):
        export = _LogExport(home, log)
        write_file(path, (f"{json_text(line)}\n" for line in export.objects()), lambda head: lines.HEADER in head[:40])
        private = log.count_private()
    return Export(format="jsonl", path=str(path), files=1, messages=export.messages, private_omitted=private)


class _LogExport:
    def __init__(self, home: Home, log: LogView) -> None:
        self._home, self._log, self._space = home, log, log.space
        self.messages = 0

    def objects(self) -> Iterator[object]:
        yield {lines.HEADER: lines.VERSION}
        yield _named(lines.SettingsLine.of(self._home.config))
        for key, settings in read_toml(self._home.topics_file).items():
            yield _named(lines.TopicLine(key=key, settings=settings))
        for message in self._messages():
            yield message.model_dump(mode="json", exclude_defaults=True)
        for id in self._log.tombstones():
            yield _named(lines.ForgottenLine(space=self._space, id=id))
        for receipt in self._log.receipts():
            yield _named(lines.ReceiptLine(**asdict(receipt)))
        yield from map(_named, self._rulings())
        for record, marks in self._log.ledger():
            yield _named(lines.ForecastLine(space=self._space, marks=marks, **record._asdict()))
        yield {lines.END: True}

    def _messages(self) -> Iterator[lines.MessageLine]:
        fields = lines.MessageLine.model_fields.keys() - {"time"}
        for message in self._log.messages():
            self.messages += 1
            if self.messages % _MESSAGES_A_STEP == 0:
                progress.advance("Exporting", self.messages)
            yield lines.MessageLine.model_construct(time=message.said_at, **{f: getattr(message, f) for f in fields})

    def _rulings(self) -> Iterator[lines.RulingLine]:
        for ruling in self._log.rulings():
            yield lines.RulingLine(
                space=self._space,
                action=ruling.action,
                time=ruling.observed_at,
                spans=[(span.evidence_id, span.start, span.end) for span in ruling.spans],
                note=ruling.note,
                details=lines.Details(**ruling.details),
            )


def _named(line: BaseModel) -> dict[str, object]:
    return {_KIND_OF[type(line)]: line.model_dump(mode="json", exclude_unset=True)}
